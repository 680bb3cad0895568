"""Lists and downloads a Hugging Face repository's files.

The hub's library supplies the address, token, proxies and offline mode. The transfer is ours, because the library's
cannot be stopped from another thread and starts again from nothing after a break.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from huggingface_hub import constants, get_session, get_token, hf_hub_url

from moot.core.errors import ModelError
from moot.models.faults import Failure
from moot.models.local.progress import Advance

_CHUNK = 1 << 20


class Unavailable(ModelError):
    """The hub will not give us this repository."""


@dataclass(frozen=True)
class File:
    repo: str
    path: str
    size: int
    sha256: str  # the hub gives one only for large files

    @property
    def name(self) -> str:
        return PurePosixPath(self.path.replace("\\", "/").replace(":", "-")).name


def list_files(repo: str) -> dict[str, File]:
    files = {}
    url = f"{_endpoint()}/api/models/{repo}/tree/main?recursive=true"
    while url:
        with _get(repo, url, {}) as response:
            response.read()
            for item in response.json():
                if item["type"] == "file":
                    digest = (item.get("lfs") or {}).get("oid", "")
                    files[item["path"]] = File(repo, item["path"], int(item["size"]), digest)
            url = response.links.get("next", {}).get("url", "")
    return files


def download(file: File, folder: Path, advance: Advance) -> None:
    """Puts the file in `folder`, going on from whatever part of it is there already, and checks it."""
    target = folder / file.name
    if not file.sha256 or (target.exists() and target.stat().st_size > file.size):
        target.unlink(missing_ok=True)  # there is no telling whether it is part of this file
    digest = hashlib.sha256()
    with target.open("ab+") as out:
        out.seek(0)
        while chunk := out.read(_CHUNK):
            digest.update(chunk)
            advance(len(chunk))
        if out.tell() < file.size:
            for chunk in _chunks(file, out.tell()):
                out.write(chunk)
                digest.update(chunk)
                advance(len(chunk))
    if target.stat().st_size != file.size or file.sha256 not in ("", digest.hexdigest()):
        target.unlink()
        raise Failure("outage", f"{file.name} from {file.repo} arrived damaged.", "Run again to fetch it afresh.")


def _chunks(file: File, start: int) -> Iterator[bytes]:
    headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
    with _get(file.repo, hf_hub_url(file.repo, file.path, endpoint=_endpoint()), headers) as response:
        skip = 0 if response.status_code == 206 else start  # some mirrors ignore Range
        for chunk in response.iter_bytes(_CHUNK):
            yield chunk[skip:]
            skip = max(0, skip - len(chunk))


def _endpoint() -> str:
    return os.environ.get("HF_ENDPOINT", "").rstrip("/") or constants.ENDPOINT


@contextlib.contextmanager
def _get(repo: str, url: str, headers: dict[str, str]) -> Iterator[Any]:
    if token := get_token():
        headers = {**headers, "Authorization": f"Bearer {token}"}
    timeout = max(30, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    try:
        with get_session().stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
            _check_status(repo, response.status_code)
            yield response
    except ModelError:
        raise
    except Exception as error:
        # The library's HTTP client varies by version, and its messages may quote a URL or header with a secret.
        raise Failure(
            "outage",
            f"Cannot download {repo} from the Hugging Face hub ({type(error).__name__}).",
            "Check the network, HF_ENDPOINT and HF_HUB_OFFLINE, then run again: the download goes on where it stopped.",
        ) from None


def _check_status(repo: str, status: int) -> None:
    if status in (401, 403, 404):
        raise Unavailable(
            "model",
            f"'{repo}' is not a file or folder here, and the Hugging Face hub does not offer it (HTTP {status}). "
            "Check the name. For a private or gated model, accept its terms and set HF_TOKEN.",
        )
    if status >= 300:
        raise Failure("outage", f"The Hugging Face hub answered HTTP {status} for {repo}.", "Try again later.")
