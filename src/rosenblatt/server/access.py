"""Who may use the server."""

import hmac
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from rosenblatt.errors import DataError
from rosenblatt.server.refusals import Refusal

TOKEN_VARIABLE = "ROSENBLATT_TOKEN"
SHORTEST_TOKEN = 16
# A page whose own name has been pointed at this machine still sends that name.
_LOCAL_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.I)


@dataclass(frozen=True)
class Access:
    """HTTP clients show the `token`, if there is one. spamd has no passwords, so its clients come
    from the `networks`, or if there are none, from this machine."""

    host: IPv4Address | IPv6Address
    token: str | None = None
    networks: Sequence[IPv4Network | IPv6Network] = ()

    def check(self, with_spamd: bool) -> None:
        if self.token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", self.token):
            raise DataError(
                f"The token needs {SHORTEST_TOKEN} or more ASCII characters, and no spaces."
            )
        if self._is_local:
            return
        if self.token is None:
            raise DataError(
                f"Other machines can reach {self.host}, so HTTP needs a token. Give one in "
                f"{TOKEN_VARIABLE} or with --token-file."
            )
        if with_spamd and not self.networks:
            raise DataError(
                f"Other machines can reach {self.host}, and spamd has no passwords. Name its "
                "clients' addresses with --allow."
            )

    def admit_http(self, headers: Mapping[bytes, bytes]) -> None:
        # An address typed into the browser has no origin, and comes from no site.
        if b"origin" in headers or headers.get(b"sec-fetch-site", b"none") != b"none":
            raise Refusal(HTTPStatus.FORBIDDEN, "Requests from web pages are refused.")
        if self.token is not None:
            scheme, _, shown = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(shown, self.token.encode()):
                raise Refusal(HTTPStatus.UNAUTHORIZED, "Send Authorization: Bearer TOKEN.")
        elif not _LOCAL_HOST.fullmatch(headers.get(b"host", b"localhost")):
            raise Refusal(HTTPStatus.FORBIDDEN, "With no token, Host must name this machine.")

    def admit_spamd(self, address: str) -> None:
        if self.networks:
            is_allowed = any(ip_address(address) in network for network in self.networks)
        else:
            is_allowed = self._is_local
        if not is_allowed:
            raise Refusal(HTTPStatus.FORBIDDEN, "This address is not allowed.")

    @cached_property
    def _is_local(self) -> bool:
        return self.host.is_loopback
