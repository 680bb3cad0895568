"""The HTTP API and the studio for a folder of teams, as an ASGI app."""

from moot.core.errors import InputError

try:
    from moot.server.app import create_app
except ModuleNotFoundError as error:
    if error.name not in ("fastapi", "starlette", "prometheus_client"):
        raise
    raise InputError('serving needs the `server` extra. In moot\'s folder, run: pip install ".[server]"') from None

__all__ = ["create_app"]
