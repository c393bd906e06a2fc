"""Whether other people can reach this server, and whether they are kept apart."""

import ipaddress
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

SHARED, OPEN_TO_ALL = "CAUSALDA_SHARED", "CAUSALDA_OPEN_TO_ALL"
"""The environment variables behind ``--shared`` and ``--open-to-all``. Each is on when it is "1"."""
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")

_reached = False


@dataclass(frozen=True)
class ServerSettings:
    """The settings that decide who can connect."""

    address: str | None
    """None stands for every address of the computer."""
    hosts: Sequence[str]
    """The host names that the server answers to. An empty list allows all."""
    origins: Sequence[str]
    """Other sites whose pages may connect, as a proxy's must. "*" allows all."""

    @property
    def let_others_in(self) -> bool:
        if not self.address or not self.hosts:
            return True
        return not all(map(is_loopback, [self.address, *self.hosts, *self.origins]))


def is_loopback(place: str) -> bool:
    """Whether a host name, an IP address or a URL can only mean this computer."""
    try:
        return ipaddress.ip_address(place).is_loopback
    except ValueError:
        pass
    try:
        name = urlsplit(place if "//" in place else f"//{place}").hostname or ""
        return name.rstrip(".") == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def comes_from_elsewhere(headers: Mapping[str, str], url: str | None) -> bool:
    """Whether a request passed a proxy, or knows the server by another name. ``url`` is the page's in the browser."""
    lowered = {name.lower(): value for name, value in headers.items()}
    places = filter(None, [lowered.get("host"), lowered.get("origin"), url])
    return any(name.startswith(_PROXY_HEADERS) for name in lowered) or not all(map(is_loopback, places))


def note_reached() -> None:
    """Record for good that others can reach the server, since a later request may not show its proxy."""
    global _reached
    _reached = True


def is_reachable() -> bool:
    return _reached or os.environ.get(SHARED) == "1"


def is_open_to_all() -> bool:
    """Whether the owner has asked that all visitors share the owner's projects. ``SHARED`` overrules it."""
    return os.environ.get(OPEN_TO_ALL) == "1" and os.environ.get(SHARED) != "1"
