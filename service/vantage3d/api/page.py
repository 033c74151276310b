"""The viewer and the API's page, with their files and the demo room. They load nothing from elsewhere."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from vantage3d.demo import DEMO_ROOM

VIEWER = Path(__file__).parents[1] / "viewer"

_FRESH = {"Cache-Control": "no-cache"}
"""A browser asks whether its copy is current, and so never mixes the modules of two releases."""
_POLICY = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"}


class _FreshFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_FRESH)
        return response


def add_page(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(VIEWER / "index.html", headers=_FRESH | _POLICY)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="vantage3d API",
            swagger_js_url="viewer/vendor/swagger-ui/swagger-ui-bundle.js",
            swagger_css_url="viewer/vendor/swagger-ui/swagger-ui.css",
            swagger_favicon_url="viewer/icon.svg",
            swagger_ui_parameters={"validatorUrl": None},
        )

    @app.get("/viewer/demo.ply", include_in_schema=False)
    async def demo_room() -> Response:
        return FileResponse(DEMO_ROOM, headers=_FRESH, media_type="application/octet-stream")

    app.mount("/viewer", _FreshFiles(directory=VIEWER))
