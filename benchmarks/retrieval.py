"""How often tool search puts every needed tool in its top 4, and how long it takes.

Run as `python -m benchmarks.retrieval`. The peer is LangChain's recipe: all-MiniLM-L6-v2 on descriptions.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from benchmarks.bfcl_data import Case, cases
from engine.errors import ChainringError
from engine.stop import StopToken
from engine.tools.search.embedder import get_embedder, loaded_embedder
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit

TOP = 4
POOLS = {
    "curated": ("simple", "multiple", "parallel", "parallel_multiple"),
    "live": ("live_simple", "live_multiple"),
}
TIMED_TOOLS = 1000

Search = Callable[[str], list[ChatTool]]


class Recipe:
    """The full-precision model with mean pooling over 256 tokens, as sentence-transformers runs it."""

    def __init__(self, tools: Iterable[ChatTool]) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        repository = "Xenova/all-MiniLM-L6-v2"
        tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(hf_hub_download(repository, "onnx/model.onnx"), options)
        self._tools = list(tools)
        self._vectors = np.stack([self._embed(tool.description) for tool in self._tools])

    def search(self, message: str) -> list[ChatTool]:
        return [self._tools[place] for place in np.argsort(-self._vectors @ self._embed(message))[:TOP]]

    def _embed(self, text: str) -> NDArray[np.float32]:
        *tokens, end = self._tokenizer.encode(text).ids
        ids = np.array([[*tokens[:255], end]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


def pool(all_cases: Iterable[Case]) -> ChatToolKit:
    """Every function that the cases offer. Of those that share a name, the first stands for all."""
    toolkit = ChatToolKit()
    for case in all_cases:
        for function in case.functions:
            if function["name"] not in toolkit:
                toolkit.add(ChatTool.from_schema(function, dict))
    return toolkit


def is_for_tuning(case: Case) -> bool:
    return int(case.id.rpartition("_")[2].partition("-")[0]) % 4 == 0


def misses(search: Search, asked: Iterable[Case]) -> int:
    return sum(
        not {name for call in case.answers for name in call} <= {tool.name for tool in search(case.question)}
        for case in asked
    )


def report_recall(name: str, all_cases: Sequence[Case], tuning: bool) -> None:
    toolkit = pool(all_cases)
    asked = [case for case in all_cases if is_for_tuning(case) == tuning]
    print(f"{name}: {len(toolkit)} tools, {len(asked)} requests")
    missed = {"LangChain's recipe": misses(Recipe(toolkit).search, asked), "Chainring": misses(toolkit.search, asked)}
    with TemporaryDirectory() as empty, patch.dict(os.environ, CHAINRING_HOME=empty):
        missed["without the embedder"] = misses(pool(all_cases).search, asked)
    for label, count in missed.items():
        print(f"  {label:22}{1 - count / len(asked):.1%} ({count} missed)", flush=True)


def crowd(count: int) -> list[ChatTool]:
    """BFCL's functions, and where those are too few, some of them again under other names."""
    tools = list(pool(case for categories in POOLS.values() for category in categories for case in cases(category)))
    copies = [
        ChatTool.from_schema(
            {"name": f"{tool.name}_2", "description": tool.description, "parameters": tool.parameters}, dict
        )
        for tool in tools[: max(count - len(tools), 0)]
    ]
    return [*tools, *copies][:count]


def report_time(all_cases: Sequence[Case]) -> None:
    toolkit = ChatToolKit(crowd(TIMED_TOOLS))
    toolkit.prepare_search(StopToken())
    embedder = loaded_embedder()
    assert embedder is not None
    picking, embedding = [], []
    for case in all_cases[::4]:
        embedder.embed.cache_clear()
        picking.append(_milliseconds(toolkit.search, case.question))
        embedding.append(_milliseconds(embedder.compute, case.question))
    print(f"time: {len(toolkit)} tools, {len(picking)} requests")
    for label, times in ("picking", picking), ("embedding alone", embedding):
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"  {label:22}median {statistics.median(times):.1f} ms, 95th percentile {slow:.1f} ms")
    within = sum(pick <= max(2 * embed, 30) for pick, embed in zip(picking, embedding, strict=True))
    print(f"  {within / len(picking):.1%} took at most 30 ms, or twice the embedding")


def _milliseconds(work: Callable[[str], object], message: str) -> float:
    start = time.perf_counter()
    work(message)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["recall", "time"])
    parser.add_argument("--tuning", action="store_true", help="ask the cases that the weights were tuned on")
    options = parser.parse_args()
    get_embedder(StopToken())
    pools = {name: [case for category in categories for case in cases(category)] for name, categories in POOLS.items()}
    if options.only != "time":
        for name, all_cases in pools.items():
            report_recall(name, all_cases, options.tuning)
    if options.only != "recall":
        report_time([case for all_cases in pools.values() for case in all_cases])


if __name__ == "__main__":
    try:
        main()
    except ChainringError as error:
        sys.exit(str(error))
