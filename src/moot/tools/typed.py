"""Checking what a model wrote against a pydantic type."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from moot.core.text.words import code_blocks

_BEFORE_LIST = re.compile(r"(?:^|: ?)(?=\[)", re.MULTILINE)  # within a sentence, [1] is more likely a footnote


def problems_of(error: ValidationError) -> str:
    found = error.errors(include_url=False, include_input=False)
    return "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}".lstrip(": ") for one in found[:8])


class Output:
    def __init__(self, kind: Any) -> None:
        self._adapter: TypeAdapter[Any] = TypeAdapter(kind)
        self.schema = self._adapter.json_schema()

    def read(self, text: str) -> Any:
        """The reply's JSON, bare, fenced or amid prose, as plain data. Raises ValueError with words for the model."""
        spellings = [block.code for block in code_blocks(text)] or [text]
        if "{" in text:
            spellings.append(text[text.index("{") : text.rfind("}") + 1])
        if self.schema.get("type") == "array" and (found := _BEFORE_LIST.search(text)):
            spellings.append(text[found.end() : text.rfind("]") + 1])
        errors = []
        for spelling in spellings:
            try:
                return self._data(spelling)
            except ValidationError as error:
                errors.append(error)
        telling = next((error for error in errors if error.errors()[0]["type"] != "json_invalid"), errors[0])
        raise ValueError(problems_of(telling))

    def value(self, data: Any) -> Any:
        return self._adapter.validate_json(json.dumps(data))

    def could_give(self, data: Any) -> bool:
        with contextlib.suppress(ValidationError):
            return bool(self._data(json.dumps(data)) == data)
        return False

    def _data(self, spelling: str) -> Any:
        """With defaults filled in, if the type reads that back as the same value; else as the model wrote it."""
        value = self._adapter.validate_json(spelling)
        data = self._adapter.dump_python(value, mode="json", by_alias=True)
        with contextlib.suppress(ValidationError):
            if self._adapter.validate_json(json.dumps(data)) == value:
                return data
        return json.loads(spelling)
