"""Keeping reports up to date with the folders that a command has changed."""

from pathlib import Path

from wizard_agents import report_files
from wizard_cli.output.terminal import say
from wizard_env import WizardError
from wizard_env.support.files import user_path


def refresh_reports(folder: Path) -> None:
    """Writes anew the reports in and around `folder` that its changes have put out of date."""
    errors = []
    for place in report_files.withdrawn(user_path(folder)):
        from wizard_cli.report.writing import write_report  # It is slow to load, and seldom needed.

        try:
            say(f"Brought up to date: {write_report(place)}")
        except WizardError as error:
            errors.append(str(error))
    if errors:
        raise WizardError("\n".join(errors))
