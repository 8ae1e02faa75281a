"""A module for each subcommand, with a `main(arguments)`."""
