"""The one exception that callers need to catch."""


class PasserbyError(Exception):
    """A problem that the user can mend. The message is one line: what, where, and the way out."""
