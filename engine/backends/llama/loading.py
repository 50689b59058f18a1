"""The settings that llama.cpp runs with. `python -m benchmarks.llama_settings` measures them against others."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import llama_cpp
from llama_cpp._internals import LlamaContext, LlamaModel

from engine.backends.llama.cores import usable_cores

BATCH = 512  # the most tokens in one call
_offloaded: list[float] = []


@dataclass(frozen=True)
class Tuning:
    threads: int = field(default_factory=usable_cores)
    micro_batch: int = BATCH
    flash_attention: bool = True
    cache_type: int = llama_cpp.GGML_TYPE_F16
    repack: bool = True  # without, long stretches are read faster on some processors, but replies come more slowly


def load_weights(path: Path, tuning: Tuning, use_gpu: bool) -> tuple[LlamaModel, float]:
    """With the share of the layers that went to the GPU."""
    llama_cpp.llama_log_set(_watch_log, None)
    llama_cpp.llama_backend_init()
    options = llama_cpp.llama_model_default_params()
    options.n_gpu_layers, options.use_extra_bufts = -1 if use_gpu else 0, tuning.repack
    _offloaded.clear()
    weights = LlamaModel(path_model=str(path), params=options)
    return weights, max(_offloaded, default=0.0) if use_gpu else 0.0


def new_context(weights: LlamaModel, tuning: Tuning, length: int, sequences: int) -> LlamaContext:
    options = llama_cpp.llama_context_default_params()
    options.n_ctx, options.n_batch, options.n_ubatch = length, BATCH, tuning.micro_batch
    options.n_seq_max, options.kv_unified = sequences, sequences > 1
    options.n_threads = options.n_threads_batch = tuning.threads
    options.flash_attn_type = int(tuning.flash_attention)
    options.type_k = options.type_v = tuning.cache_type
    return LlamaContext(model=weights, params=options)


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _watch_log(_level: int, line: bytes, _data: object) -> None:
    if layers := re.search(rb"offloaded (\d+)/(\d+) layers", line):
        _offloaded.append(int(layers[1]) / int(layers[2]))
