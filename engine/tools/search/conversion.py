"""Turning the embedder's published weights into an 8-bit ONNX encoder and a vocabulary on disk."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from engine.tools.search.vocabulary import write_vocabulary

WIDTH, HEADS, LAYERS = 384, 12, 6
FIRST_POSITION = 2  # XLM-RoBERTa numbers its positions from after the padding id
BLOCK = 128  # weights that share one scale
ROWS_AT_ONCE = 2048


class Weights:
    """A safetensors file of bfloat16, which the safetensors library cannot give to numpy."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._start = file.tell()

    def read(self, name: str, first_row: int = 0, rows: int | None = None) -> NDArray[np.float32]:
        height, *rest = self._header[name]["shape"]
        width = rest[0] if rest else 1
        offset = self._start + self._header[name]["data_offsets"][0] + 2 * first_row * width
        halves = np.fromfile(self._path, "<u2", (rows or height - first_row) * width, offset=offset)
        return (halves.astype(np.uint32) << 16).view(np.float32).reshape(-1, *rest)


class Encoder:
    """The graph from the piece vectors of one text, shaped (1, pieces, WIDTH), to their vectors in context."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def build(self) -> onnx.ModelProto:
        positions = self._weights.read("embeddings.position_embeddings.weight", FIRST_POSITION)
        positions += self._weights.read("embeddings.token_type_embeddings.weight")[0]
        length = self._node("Shape", "pieces", start=1, end=2)
        used = self._node("Slice", positions, np.array([0], np.int64), length)
        state = self._add_and_normalise("pieces", used, "embeddings")
        for number in range(LAYERS):
            state = self._layer(state, f"encoder.layer.{number}")
        ends = [
            [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, "length", WIDTH])]
            for name in ("pieces", state)
        ]
        graph = onnx.helper.make_graph(self._nodes, "encoder", ends[0], ends[1], self._constants)
        operators = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid("com.microsoft", 1)]
        return onnx.helper.make_model(graph, opset_imports=operators, ir_version=10)

    def _layer(self, state: str, name: str) -> str:
        heads = [self._dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *heads, domain="com.microsoft", num_heads=HEADS)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        state = self._add_and_normalise(state, attended, f"{name}.attention.output")
        widened = self._node("Gelu", self._dense(state, f"{name}.intermediate.dense"))
        return self._add_and_normalise(state, self._dense(widened, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, state: str, name: str) -> str:
        matrix = self._weights.read(f"{name}.weight")
        outputs, inputs = matrix.shape
        scales, values = _quantise(matrix.reshape(outputs, -1, BLOCK))
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK}
        unsigned = (values + 128).astype(np.uint8)
        # Accuracy level 4 multiplies in int8 as well.
        product = self._node("MatMulNBits", state, unsigned, scales, domain="com.microsoft", accuracy_level=4, **shape)
        return self._node("Add", product, self._weights.read(f"{name}.bias"))

    def _add_and_normalise(self, state: str, change: str, name: str) -> str:
        scale, bias = (self._weights.read(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._node("LayerNormalization", self._node("Add", state, change), scale, bias, epsilon=1e-12)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(value, name))
        return name


def convert(weights_file: Path, tokenizer_file: Path, encoder: Path, vocabulary: Path) -> None:
    weights = Weights(weights_file)
    write_vocabulary(vocabulary, _vocabulary_rows(weights, tokenizer_file))
    encoder.write_bytes(Encoder(weights).build().SerializeToString())


def _vocabulary_rows(weights: Weights, tokenizer_file: Path) -> Iterator[tuple[int, str, float, float, bytes]]:
    pieces = json.loads(tokenizer_file.read_bytes())["model"]["vocab"]
    for first in range(0, len(pieces), ROWS_AT_ONCE):
        batch = pieces[first : first + ROWS_AT_ONCE]
        scales, values = _quantise(weights.read("embeddings.word_embeddings.weight", first, len(batch)))
        for row, (text, score) in enumerate(batch):
            yield first + row, text, score, float(scales[row]), values[row].astype(np.int8).tobytes()


def _quantise(values: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A scale for each run along the last axis, and the runs as whole numbers from -127 to 127."""
    scales = np.abs(values).max(axis=-1).clip(min=1e-9) / np.float32(127)
    return scales, np.rint(values / scales[..., None])


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
