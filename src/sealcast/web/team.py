"""The pages of a members-only league that are not the dashboard's: its door, and its forms."""

from fastapi.responses import HTMLResponse

from sealcast.protocol.signing import Domain
from sealcast.web.assets import all_assets, content_policy
from sealcast.web.render import render_alone


def door_page(root: str, domain: Domain, league_id: int) -> str:
    """Strangers see it, so it holds no more of the league than its description does."""
    return plain_page("door", root, domain=domain, league_id=league_id)


def plain_page(template: str, root: str, **context: object) -> str:
    def asset(name: str) -> str:
        return f"{root}assets/{name}?v={all_assets()[name].digest}"

    return render_alone(template, root=root, asset=asset, **context)


def page_response(page: str, status: int = 200) -> HTMLResponse:
    headers = {
        "content-security-policy": f"{content_policy()}; frame-ancestors 'none'",
        "referrer-policy": "no-referrer",
        "cache-control": "private, no-cache",
    }
    return HTMLResponse(page, status, headers)
