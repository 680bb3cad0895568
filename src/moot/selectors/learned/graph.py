"""Runs an embedding model that comes as an ONNX graph."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from moot.selectors.learned.classifier import Array


class Graph:
    """`shortcuts` leave parts of the model out: whatever read a key's tensor reads its value's instead."""

    def __init__(self, path: Path, shortcuts: Mapping[str, str]) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors are raised as well
        model = _shortened(path, shortcuts) if shortcuts else str(path)
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]

    def __call__(self, ids: Array) -> Array:
        """A vector for each token."""
        zeros = np.zeros((1, len(ids)), np.int64)
        given = {"input_ids": ids[None], "attention_mask": zeros + 1, "token_type_ids": zeros}
        return np.asarray(self._session.run(self._outputs, {name: given[name] for name in self._inputs})[0][0])


def weights_of(path: Path, name: str) -> Array:
    import onnx

    return onnx.numpy_helper.to_array(next(one for one in onnx.load(path).graph.initializer if one.name == name))


def _shortened(path: Path, shortcuts: Mapping[str, str]) -> bytes:
    import onnx

    model = onnx.load(path)
    nodes, needed = model.graph.node, {output.name for output in model.graph.output}
    for at in reversed(range(len(nodes))):
        if needed.isdisjoint(nodes[at].output):
            del nodes[at]  # onnxruntime would run it regardless
        else:
            nodes[at].input[:] = [shortcuts.get(name, name) for name in nodes[at].input]
            needed.update(nodes[at].input)
    return bytes(model.SerializeToString())
