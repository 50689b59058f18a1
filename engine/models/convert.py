"""Turns the published weights of SmolLM2 or Llama 3 into a Q4_K_M GGUF. Runs as a process of its own; see fetch.py.

Usage: python -m engine.models.convert FOLDER UNQUANTISED QUANTISED [ADAPTER_FOLDER]
"""

import ctypes
import json
import math
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np
from numpy.typing import NDArray

from engine.jsonfile import read_json
from engine.models.publication import Publication

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class Weights:
    """Safetensors files, mostly of bfloat16, a type that numpy and so the safetensors library cannot load."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._index: dict[str, dict[str, Any]] = {}
        for path in paths:
            with path.open("rb") as file:
                index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
                index.pop("__metadata__", None)
                for name, entry in index.items():
                    self._index[name] = entry | {"path": path, "offset": file.tell() + entry["data_offsets"][0]}
        self.shapes: dict[str, list[int]] = {name: entry["shape"] for name, entry in self._index.items()}

    def read(self, name: str) -> NDArray[np.float32]:
        entry = self._index[name]
        count = math.prod(entry["shape"])
        values = np.fromfile(entry["path"], _STORED_AS[entry["dtype"]], count, offset=entry["offset"])
        if entry["dtype"] == "BF16":  # the upper half of a float32
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(self.shapes[name])


class Adapter:
    """A LoRA adapter as peft saves it. Added here, in 32 bits, none of its small changes is rounded away."""

    def __init__(self, folder: Path) -> None:
        config = read_json(folder / "adapter_config.json")
        self._scale = np.float32(config["lora_alpha"] / config["r"])
        self._weights = Weights([folder / "adapter_model.safetensors"])

    def add_to(self, name: str, tensor: NDArray[np.float32]) -> None:
        down, up = (f"base_model.model.{name.removesuffix('.weight')}.lora_{half}.weight" for half in "AB")
        if down in self._weights.shapes:
            tensor += (self._scale * self._weights.read(up)) @ self._weights.read(down)


def describe_network(writer: gguf.GGUFWriter, model: Publication) -> None:
    config = model.config
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(model.head_size)
    writer.add_value_length(model.head_size)
    writer.add_rope_dimension_count(model.head_size)
    writer.add_rope_freq_base(model.rope["rope_theta"])


def describe_tokenizer(writer: gguf.GGUFWriter, model: Publication) -> None:
    vocabulary, added = model.tokenizer["model"], model.tokenizer["added_tokens"]
    numbers = vocabulary["vocab"] | {token["content"]: token["id"] for token in added}
    texts = {number: text for text, number in numbers.items()}
    kinds = dict.fromkeys(texts, "NORMAL") | {t["id"]: "CONTROL" if t["special"] else "USER_DEFINED" for t in added}
    rows = range(model.config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(model.splitting)  # with the default, text is split in a way the model never saw
    writer.add_token_list([texts.get(number, f"[PAD{number}]") for number in rows])
    writer.add_token_types([gguf.TokenType[kinds.get(number, "UNUSED")] for number in rows])
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in vocabulary["merges"]])
    writer.add_bos_token_id(model.config["bos_token_id"])
    writer.add_eos_token_id(numbers[model.end_token])  # config.json may list several
    writer.add_add_bos_token(model.splitting == "llama-bpe")
    writer.add_chat_template(model.template)


def rope_divisors(rope: dict[str, Any], head_size: int) -> NDArray[np.float32]:
    """Llama 3.1 reaches its long context by slowing the slowest rotations. llama.cpp takes that as a tensor."""
    frequencies = rope["rope_theta"] ** (-np.arange(0, head_size, 2) / head_size)
    turns = rope["original_max_position_embeddings"] * frequencies / math.tau
    kept = np.interp(turns, (rope["low_freq_factor"], rope["high_freq_factor"]), (0, 1))
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)


def pair_rotary_rows(matrix: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Within a head, Transformers rotates row i with row i + half; llama.cpp rotates neighbours."""
    rows = np.arange(len(matrix))
    within = rows % head_size
    return matrix[rows - within + within // 2 + within % 2 * (head_size // 2)]


def write_gguf(model: Publication, target: Path, adapter: Adapter | None = None) -> None:
    weights = Weights(model.weight_files)
    writer = gguf.GGUFWriter(target, "llama")
    describe_network(writer, model)
    describe_tokenizer(writer, model)

    # Listing the tensors first lets them be written one at a time, so memory holds only one.
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, model.config["num_hidden_layers"])
    types = {name: np.dtype("f2" if len(shape) > 1 else "f4") for name, shape in weights.shapes.items()}
    for name, shape in weights.shapes.items():
        layer, _, part = name.rpartition(".")
        writer.add_tensor_info(f"{names[layer]}.{part}", shape, types[name], math.prod(shape) * types[name].itemsize)
    divisors = rope_divisors(model.rope, model.head_size) if model.rope["rope_type"] == "llama3" else None
    if divisors is not None:
        writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name in weights.shapes:
        tensor = weights.read(name)
        if adapter:
            adapter.add_to(name, tensor)
        if ".q_proj." in name or ".k_proj." in name:
            tensor = pair_rotary_rows(tensor, model.head_size)
        writer.write_tensor_data(tensor.astype(types[name]))
    if divisors is not None:
        writer.write_tensor_data(divisors)
    writer.close()


def quantise(source: Path, target: Path) -> None:
    parameters = llama_cpp.llama_model_quantize_default_params()
    parameters.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    if llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.pointer(parameters)):
        sys.exit(1)  # llama.cpp has logged the reason


if __name__ == "__main__":
    folder, unquantised, quantised, *adapted = map(Path, sys.argv[1:])
    write_gguf(Publication(folder), unquantised, Adapter(*adapted) if adapted else None)
    quantise(unquantised, quantised)
