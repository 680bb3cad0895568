"""Loaded by every Python that a page starts: `local` is then the scripted server too, and downloads nothing."""

import os

from moot.models import local


async def serve(name, options):
    return local.Endpoint(os.environ["OPENAI_BASE_URL"], "scripted")


local.serve = serve
