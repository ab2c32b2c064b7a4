"""Failures that a person can act on. The type says what a door replies and how a command exits."""

import os


class Failure(Exception):
    """Its text is one line that names the cause and, where there is one, the way out."""

    exit_code = os.EX_SOFTWARE


class BadSettings(Failure):
    exit_code = os.EX_CONFIG


class BadInput(Failure):
    exit_code = os.EX_DATAERR


class MissingInput(Failure):
    exit_code = os.EX_NOINPUT


class TemporaryFailure(Failure):
    """The same request may work later, so a door answers 4xx."""

    exit_code = os.EX_TEMPFAIL


class StoreUnavailable(TemporaryFailure):
    """The database is locked, full, read-only, corrupt or out of reach."""


class TooManyReports(TemporaryFailure):
    """A reporter is past the rate limit."""


class ReportRefused(Failure):
    """A report can never teach, so a door answers 5xx. The text is ASCII, and is for the reporter."""

    exit_code = os.EX_DATAERR


def describe_fault(error: BaseException) -> str:
    """For the log. A bug's own text may quote mail, so only its type and its place are given."""
    import traceback

    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"
