"""The landing page and the console, as static files. Nothing is read until the first is asked for."""

import gzip
import hashlib
import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

FOLDER = Path(__file__).parent.parent / "console"

_PAGES = {"/": "landing.html", "/console": "console.html", "/console/": "console.html"}
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_IMPORT = re.compile(r'\bfrom "(\.[^"]+\.js)";$', re.MULTILINE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src {}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)


@dataclass
class _File:
    name: str
    text: str
    cache_control: str = "no-cache"
    status: int = 200

    @cached_property
    def _compressed(self) -> bytes:
        return gzip.compress(self.text.encode(), mtime=0)

    def respond(self, request: Headers, policy: str) -> Response:
        compress = re.search(r"\bgzip\b(?!\s*;\s*q=0(?!\.\d*[1-9]))", request.get("accept-encoding", ""))
        headers = {
            "cache-control": self.cache_control,
            "content-security-policy": policy,
            "vary": "Accept-Encoding",
            **({"content-encoding": "gzip"} if compress else {}),
        }
        body = self._compressed if compress else self.text
        return Response(body, self.status, headers, _MEDIA_TYPES[Path(self.name).suffix])


def _imports(name: str, source: str) -> list[str]:
    return [posixpath.normpath(f"{name}/../{target}") for target in _IMPORT.findall(source)]


def _read_site(folder: Path) -> tuple[dict[str, _File], _File]:
    """Every file by its URL path, and the page for any other path."""
    sources = {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(folder.rglob("*"))
        if path.suffix in _MEDIA_TYPES
    }
    # One fingerprint for the whole folder leaves the modules' relative imports as they were written.
    prefix = f"assets/{hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:12]}"
    assets = {name: text for name, text in sources.items() if name.endswith((".js", ".svg"))}
    imports = json.dumps({name: _imports(name, text) for name, text in assets.items()})
    assets["style.css"] = "\n".join(text for name, text in sources.items() if name.endswith(".css"))

    def page(name: str, status: int = 200) -> _File:
        text = sources[name].replace("{assets}", prefix).replace('"{imports}"', imports)
        return _File(name, text, status=status)

    files = {path: page(name) for path, name in _PAGES.items()}
    for name, text in assets.items():
        files[f"/{prefix}/{name}"] = _File(name, text, "public, max-age=31536000, immutable")
    return files, page("missing.html", 404)


def site_app(storage_origin: str | Callable[[], str] | None = None, folder: Path = FOLDER) -> ASGIApp:
    """`storage_origin` is where uploads and large outputs go, if not to the API's own origin."""
    site = cache(lambda: _read_site(folder))

    @cache
    def policy() -> str:
        origin = storage_origin() if callable(storage_origin) else storage_origin
        return _POLICY.format(f"'self' {origin}" if origin else "'self'")

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in ("GET", "HEAD"):
            files, missing = site()
            response = files.get(scope["path"], missing).respond(Headers(scope=scope), policy())
        else:
            response = Response(status_code=405, headers={"allow": "GET, HEAD"})
        await response(scope, receive, send)

    return app
