"""What is said about contests, beside the tables of one contest."""
