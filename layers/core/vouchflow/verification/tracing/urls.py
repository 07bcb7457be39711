"""When two URLs are the same address."""

import re
import unicodedata
from collections.abc import Hashable
from urllib.parse import unquote_to_bytes

_PARTS = re.compile(
    r"(?P<scheme>(?i:https?))://(?P<authority>[^/?#]*+)(?P<path>[^?#]*+)\??(?P<query>[^#]*+)",
)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_TRACKING = re.compile(
    r"utm_.*|[gdy]clid|(?:fb|tw|tt)clid|msclkid|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok"
    r"|_hs(?:enc|mi)|_g[al]",
    re.IGNORECASE,
)
_LONGEST_LABEL = 63


def address_of(url: str) -> Hashable | None:
    """A key that two spellings of one address share. None if it is no http(s) URL."""
    parts = _PARTS.match(url)
    if parts is None:
        return None
    scheme = parts["scheme"].lower()
    user, _, host = parts["authority"].removesuffix(_DEFAULT_PORTS[scheme]).rpartition("@")
    # Split before decoding: `a%2Fb` is one segment, and `a/b` is two.
    path = tuple(map(unquote_to_bytes, parts["path"].removesuffix("/").split("/")))
    parameters = (parameter.split("=", 1) for parameter in parts["query"].split("&") if parameter)
    query = tuple(
        tuple(map(unquote_to_bytes, pair)) for pair in parameters if not _TRACKING.fullmatch(pair[0])
    )
    return scheme, user, _host(host), path, query


def _host(host: str) -> tuple[str, ...]:
    name, colon, port = unquote_to_bytes(host).decode(errors="replace").lower().partition(":")
    return *map(_label, name.split(".")), colon + port


def _label(label: str) -> str:
    """An international name in its ASCII form. Python's own `idna` codec would take faß.de for fass.de."""
    if label.isascii() or len(label) > _LONGEST_LABEL:
        return label
    return "xn--" + unicodedata.normalize("NFC", label).encode("punycode").decode()
