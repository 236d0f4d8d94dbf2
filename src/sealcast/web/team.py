"""The pages of a members-only league that are not the dashboard's: its door, and its forms."""

from functools import partial

from fastapi.responses import HTMLResponse

from sealcast.protocol.signing import Domain
from sealcast.web.assets import asset_url, security_headers
from sealcast.web.render import render_alone


def door_page(root: str, domain: Domain, league_id: int) -> str:
    """Strangers see it, so it holds no more of the league than its description does."""
    return plain_page("door", root, domain=domain, league_id=league_id)


def plain_page(template: str, root: str, **context: object) -> str:
    return render_alone(template, root=root, asset=partial(asset_url, root), **context)


def page_response(page: str, status: int = 200) -> HTMLResponse:
    return HTMLResponse(page, status, security_headers() | {"cache-control": "private, no-cache"})
