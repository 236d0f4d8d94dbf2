"""The style sheets and scripts, and the policy that lets nothing else run."""

import gzip
import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from urllib.parse import quote

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@dataclass(frozen=True)
class Asset:
    content: bytes
    media_type: str

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:12]

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content, 6)


@cache
def all_assets() -> dict[str, Asset]:
    sources = {file.name: file for file in (files("sealcast.web") / "static").iterdir()}
    # Chart.js, as the chartkick package carries it.
    sources["chart-library.js"] = files("chartkick") / "django" / "static" / "chartkick" / "Chart.bundle.js"
    return {
        name: Asset(source.read_bytes(), _TYPES[suffix])
        for name, source in sources.items()
        if (suffix := name.rpartition(".")[2]) in _TYPES
    }


def asset_url(root: str, name: str) -> str:
    """It changes with the content, so a browser may keep it for good."""
    return f"{root}assets/{name}?v={all_assets()[name].digest}"


def security_headers(relayer: str | None = None) -> dict[str, str]:
    """For every page that a server sends."""
    return {
        "content-security-policy": f"{content_policy(relayer=relayer)}; frame-ancestors 'none'",
        "referrer-policy": "no-referrer",
    }


def content_policy(own: str = "'self'", relayer: str | None = None) -> str:
    """Trusted Types makes the browser refuse any script that turns a string into markup."""
    reachable = "'self'"
    if relayer:
        reachable += f" {quote(relayer.removesuffix('/v1'), safe=':/%[]')}/v1/"
    return (
        f"default-src 'none'; script-src {own}; style-src {own}; img-src {own}; connect-src {reachable}; "
        f"form-action {own}; base-uri 'none'; require-trusted-types-for 'script'"
    )
