"""The addresses of streams, which may hold passwords."""

import hashlib
import os
import re
from urllib.parse import quote

_SCHEME = re.compile(r"\s*([a-zA-Z][\w+.-]+):[/\\]+")
_HOST_FIRST = re.compile(r"[^:/]*(:\d+)?/")
_SECRET = re.compile(r"[\w-]*(pass|pw|user|usr|login|token|key|auth|sig|secret|expire)[\w-]*=[^&;]*", re.I)


class Address:
    """A URL that prints without its login and its parameters. Only `url` gives them away."""

    def __init__(self, text: str) -> None:
        found = _SCHEME.match(text)
        self.scheme = found[1].lower() if found else ""
        self._rest = text[found.end() if found else 0 :].strip()

    def __str__(self) -> str:
        login, _, place = self._rest.rpartition("@")
        # In host/?password=a@b, what follows the @ is no host.
        shown = "..." if "/" in login and "=" in login else re.split(r"[?#;]|[^/?#;]*=", place)[0]
        return f"{self.scheme}://{shown}" if self.scheme else shown

    def __repr__(self) -> str:
        return f"Address({str(self)!r})"

    @property
    def name(self) -> str:
        return str(self).rpartition("://")[2].strip("/")

    def url(self) -> str:
        login, place = self._parts()
        # Unescaped, a / or # in a password would make part of the login pass for the host.
        return f"{self.scheme}://{quote(login, safe=':%') + '@' if login else ''}{place}"

    def identity(self) -> str:
        """The same for one stream under any login, and different for another channel."""
        return hashlib.sha256(f"{self.scheme}://{_SECRET.sub('', self._parts()[1])}".encode()).hexdigest()

    def _parts(self) -> tuple[str, str]:
        login, _, place = self._rest.rpartition("@")
        return ("", self._rest) if _HOST_FIRST.match(login) else (login, place)


def is_address(text: str) -> bool:
    """True of a URL, and of what is left of one with a login when its scheme is mistyped or left out."""
    return bool(
        _SCHEME.match(text) or re.match(r"(?![a-zA-Z]:[/\\])(\w+//)?[\w.-]+:.*@[\w-]+[.:/]", text)
    ) and not os.path.exists(text)  # noqa: PTH110 (a long URL would make Path raise)
