"""Picks, from the file names of a folder or repository, those that make up one model."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from moot.core.errors import ModelError, suggest

# The usual balance of size and quality first, then larger, then smaller.
_PREFERRED = ("q4_k_m", "q4_k", "q4_0", "iq4", "q4", "mxfp4", "q5_k_m", "q5", "q6", "q8", "q3", "iq3", "f16", "bf16")
_PART = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "chat_template.json")


def gguf_files(source: str, names: Collection[str], wanted: str) -> list[str]:
    """The parts of the best GGUF model whose name has `wanted` in it, in order. Empty if there is no GGUF."""
    models = sorted(name for name in names if _is_model(name) and name == parts(name)[0])
    if wanted:
        exact = [model for model in models if wanted in (*parts(model), PurePosixPath(model).name)]
        matches = exact or [model for model in models if wanted.casefold() in model.casefold()]
        if not matches:
            advice = suggest(wanted, models) if models else "it has none, so remove the option `file`"
            raise ModelError("model", f"{source} has no GGUF file like '{wanted}': {advice}")
        models = matches
    if not models:
        return []
    files = parts(min(models, key=_rank))
    if missing := [name for name in files if name not in names]:
        raise ModelError("model", f"{source} lacks {missing[0]}, which is part of the model. All parts are needed.")
    return files


def safetensors_files(source: str, names: Collection[str]) -> tuple[list[str], list[str]]:
    """The small files that describe a model, and its weights."""
    weights = sorted(filter(_WEIGHTS.fullmatch, names))
    if not weights:
        raise ModelError(
            "model", f"{source} has no .gguf file and no model.safetensors. Use a GGUF build of the model."
        )
    descriptions = [name for name in _DESCRIPTIONS if name in names]
    return descriptions, ["model.safetensors"] if "model.safetensors" in weights else weights


def parts(name: str) -> list[str]:
    """Every file of the model that `name` belongs to."""
    if not (match := _PART.search(name)) or not int(match[2]):
        return [name]
    return [f"{name[: match.start()]}-{n:05}-of-{match[2]}.gguf" for n in range(1, int(match[2]) + 1)]


def _is_model(name: str) -> bool:
    base = PurePosixPath(name).name
    # Vision projectors and calibration data are GGUF files too.
    return base.endswith(".gguf") and not re.search(r"^\.|mmproj|^imatrix|imatrix\.gguf$", base, re.IGNORECASE)


def _rank(name: str) -> tuple[int, int]:
    found = (rank for rank, kind in enumerate(_PREFERRED) if re.search(rf"(?<![a-z]){kind}", name.casefold()))
    return next(found, len(_PREFERRED)), len(name)
