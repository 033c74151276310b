"""Who may call: by the API key, by the page that sent a request, and by the name under which it reached us."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers

from vantage3d.api.problems import Forbidden, Unauthorized
from vantage3d.settings import Settings, variable

PUBLIC = re.compile(r"/|/viewer/.*|/health/(live|ready)")
"""The paths that need no key."""

_PROBES = ("/health/live", "/health/ready")
_HOST = re.compile(r"(?:\[(?P<address>[^]]*)\]|(?P<name>[^:]*?)\.?)(?::\d*)?")


class Access:
    def __init__(self, settings: Settings) -> None:
        self.origins = [origin.rstrip("/") for origin in _listed(settings.allowed_origins)]
        self._hosts = {_name_of(host) for host in _listed(settings.allowed_hosts)}
        self._key = None if settings.api_key is None else settings.api_key.get_secret_value().strip().encode()

    def check(self, path: str, headers: Headers) -> None:
        host = headers.get("host", "localhost").lower()
        if self._key is None and path not in _PROBES and not self._is_ours(host):
            raise Forbidden(
                f"The server does not know this `Host` as its own: list it in {variable('allowed_hosts')},"
                f" or set {variable('api_key')}.",
                "host_not_allowed",
            )
        origin = headers.get("origin")
        if origin is not None and not self._may_call(origin.lower(), host, headers):
            raise Forbidden(
                f"A page of another origin may call only if {variable('allowed_origins')} lists it.",
                "origin_not_allowed",
            )
        if self._key is not None and not PUBLIC.fullmatch(path):
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if not (scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), self._key)):
                raise Unauthorized(f"Send the API key ({variable('api_key')}) as `Authorization: Bearer KEY`.")

    def _is_ours(self, host: str) -> bool:
        """A page can point its own name at this server, and is then of its origin. It cannot do so with an address."""
        name = _name_of(host)
        if name == "localhost" or name.endswith(".localhost") or not self._hosts.isdisjoint((name, "*")):
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def _may_call(self, origin: str, host: str, headers: Headers) -> bool:
        """A proxy may have changed `Host`. No page can set `Sec-Fetch-Site`."""
        is_own = origin.partition("://")[2] == host or headers.get("sec-fetch-site") == "same-origin"
        return is_own or origin in self.origins or "*" in self.origins


def _listed(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _name_of(host: str) -> str:
    match = _HOST.fullmatch(host)
    return "" if match is None else match["address"] or match["name"] or ""
