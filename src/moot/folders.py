"""Where moot keeps models and executors' work."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    root = os.environ.get("MOOT_CACHE") or platformdirs.user_cache_dir("moot", appauthor=False)
    return Path(root).expanduser().absolute()
