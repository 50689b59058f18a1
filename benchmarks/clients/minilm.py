"""LangChain's recipe for many tools: offer those whose descriptions are nearest to the request, by MiniLM."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"


def top_four(request: str, schemas: list[dict[str, Any]]) -> list[dict[str, Any]]:
    embed = _embedder()
    return sorted(schemas, key=lambda schema: -float(embed(schema["description"]) @ embed(request)))[:4]


@functools.cache
def _embedder() -> Callable[[str], NDArray[np.float32]]:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"), options)

    @functools.cache
    def embed(text: str) -> NDArray[np.float32]:
        encoding = tokenizer.encode(text)
        ids = np.array([encoding.ids[: sum(encoding.attention_mask)]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: NDArray[np.float32] = session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return embed
