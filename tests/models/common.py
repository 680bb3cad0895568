"""What several of these files use."""

import aiohttp
from support.server import Status

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
SERVER = {"context": 1024, "threads": 1}


def error(status, message="No.", /, **fields):
    return Status(status, {"error": {"message": message, **fields}})


async def post(served, route, **body):
    """Straight to the embedded server, for what moot itself never asks of it."""
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {served.api_key}"}) as session:
        return await (await session.post(served.base_url.removesuffix("v1") + route, json=body)).json()
