"""What this machine has for running a model: llama.cpp, memory and disk."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from engine.errors import ChainringError
from engine.models.gguf_header import GgufHeader
from engine.models.progress import format_size

Fit = Literal["fits", "tight", "too large"]

_WORKING_MEMORY = 300_000_000  # llama.cpp's buffers and the process that holds them
_GPU_LIBRARIES = ("cuda", "hip", "sycl", "vulkan")  # not Metal, which shares the main memory


def has_llama() -> bool:
    return find_spec("llama_cpp") is not None


def require_llama(model: str) -> None:
    if not has_llama():
        raise ChainringError(
            f"{model} needs llama.cpp, which comes with Chainring's llama extra. In Chainring's folder, run "
            '`uv tool install --force ".[llama]"` (it compiles for a few minutes), or use a model from Ollama.'
        )


def llama_uses_graphics_memory() -> bool:
    """Judged by the libraries in the build, since asking llama.cpp would load it into this process."""
    package = find_spec("llama_cpp")
    if package is None or package.origin is None:
        return False
    libraries = Path(package.origin).parent / "lib"
    return any(any(libraries.glob(f"*ggml-{kind}*")) for kind in _GPU_LIBRARIES)


def cache_size(header: GgufHeader, context_length: int) -> int:
    """Bytes of 16-bit keys and values for a full context. Errs low for models whose layers differ."""

    def least(key: str) -> int:
        value = header.of_architecture(key)
        value = min(value, default=0) if isinstance(value, tuple | list) else value
        return value if isinstance(value, int) else 0

    heads = least("attention.head_count") or 1
    head_size = least("attention.key_length") or least("embedding_length") // heads
    cached_heads = least("attention.head_count_kv") if header.of_architecture("attention.head_count_kv") else heads
    layers = least("block_count") // (least("full_attention_interval") or 1)
    tokens = min(
        limit for limit in (context_length, least("context_length"), least("attention.sliding_window")) if limit
    )
    return layers * cached_heads * head_size * 4 * tokens


def memory_needed(weights_size: int, cache_size: int) -> int:
    return weights_size + cache_size + _WORKING_MEMORY


def memory_for(header: GgufHeader, context_length: int) -> int:
    return memory_needed(header.file_size, cache_size(header, context_length))


def total_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().total)


def memory_fit(needed: int) -> Fit:
    total = total_memory()
    # The system and the user's other programs want their share too.
    return "fits" if needed <= 0.7 * total else "tight" if needed <= total else "too large"


def require_disk_space(folder: Path, needed: int) -> None:
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    free = shutil.disk_usage(existing).free
    if free < needed:
        raise ChainringError(
            f"There is too little disk space: this needs {format_size(needed)} and {folder} has "
            f"{format_size(free)} free. Free some space and try again."
        )
