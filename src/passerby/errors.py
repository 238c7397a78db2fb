"""The one exception that callers need to catch."""


class PasserbyError(Exception):
    """A problem that the user can mend. The message is one line: what, where, and the way out."""


def check_version(path: object, what: str, found: int, newest: int) -> None:
    """Refuse a file that a later passerby wrote."""
    if found > newest:
        raise PasserbyError(f"{path} has {what} format {found}, and this passerby reads {newest}; upgrade it")
