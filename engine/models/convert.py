"""Turns SmolLM2's published weights into a Q4_K_M GGUF. Runs as a process of its own; see fetch.py.

Usage: python -m engine.models.convert FOLDER UNQUANTISED QUANTISED
"""

import ctypes
import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np
from numpy.typing import NDArray


class Weights:
    """A safetensors file of bfloat16, a type that numpy and so the safetensors library cannot load."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._data_start = file.tell()
        self._index = {name: entry for name, entry in index.items() if name != "__metadata__"}
        self.shapes: dict[str, list[int]] = {name: entry["shape"] for name, entry in self._index.items()}

    def read(self, name: str) -> NDArray[np.float32]:
        entry = self._index[name]
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        offset = self._data_start + entry["data_offsets"][0]
        upper_halves = np.fromfile(self._path, "<u2", math.prod(entry["shape"]), offset=offset)
        bits: NDArray[np.uint32] = np.left_shift(upper_halves, 16, dtype=np.uint32)
        return bits.view(np.float32).reshape(self.shapes[name])


def describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(head_size(config))
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], template: str) -> None:
    by_id = sorted((number, text) for text, number in tokenizer["model"]["vocab"].items())
    control = {added["id"] for added in tokenizer["added_tokens"] if added["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")  # with the default, text is split in a way the model never saw
    writer.add_token_list([text for _, text in by_id])
    writer.add_token_types([gguf.TokenType["CONTROL" if number in control else "NORMAL"] for number, _ in by_id])
    writer.add_token_merges(
        [" ".join(pair) if isinstance(pair, list) else pair for pair in tokenizer["model"]["merges"]]
    )
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def head_size(config: dict[str, Any]) -> int:
    return int(config["hidden_size"] // config["num_attention_heads"])


def pair_rotary_rows(matrix: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Within a head, Transformers rotates row i with row i + half; llama.cpp rotates neighbours."""
    rows = np.arange(len(matrix))
    within = rows % head_size
    return matrix[rows - within + within // 2 + within % 2 * (head_size // 2)]


def write_gguf(folder: Path, target: Path) -> None:
    def load(name: str) -> Any:
        return json.loads((folder / name).read_bytes())

    config, weights = load("config.json"), Weights(folder / "model.safetensors")
    writer = gguf.GGUFWriter(target, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, load("tokenizer.json"), load("tokenizer_config.json")["chat_template"])

    # Listing the tensors first lets them be written one at a time, so memory holds only one.
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    types = {name: np.dtype("f2" if len(shape) > 1 else "f4") for name, shape in weights.shapes.items()}
    for name, shape in weights.shapes.items():
        size = math.prod(shape) * types[name].itemsize
        writer.add_tensor_info(f"{names[name.removesuffix('.weight')]}.weight", shape, types[name], size)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name in weights.shapes:
        tensor = weights.read(name)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = pair_rotary_rows(tensor, head_size(config))
        writer.write_tensor_data(tensor.astype(types[name]))
    writer.close()


def quantise(source: Path, target: Path) -> None:
    parameters = llama_cpp.llama_model_quantize_default_params()
    parameters.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    if llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.pointer(parameters)):
        sys.exit(1)  # llama.cpp has logged the reason


if __name__ == "__main__":
    folder, unquantised, quantised = map(Path, sys.argv[1:])
    write_gguf(folder, unquantised)
    quantise(unquantised, quantised)
