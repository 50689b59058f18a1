"""Whether llama.cpp was compiled for this processor's vector instructions."""

import re

import llama_cpp
from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

# llama.cpp's name for each, and NumPy's, which asks the processor itself on every system.
NAMES = {
    "AVX": "AVX",
    "AVX2": "AVX2",
    "FMA": "FMA3",
    "F16C": "F16C",
    "AVX512": "AVX512F",
    "AVX512_VNNI": "AVX512VNNI",
    "NEON": "ASIMD",
    "DOTPROD": "ASIMDDP",
}
ESSENTIAL = ("AVX2", "DOTPROD")  # without the one for its kind of processor, a model is several times slower


def in_build() -> set[str]:
    return set(re.findall(r"(\w+) = 1", llama_cpp.llama_print_system_info().decode())) & set(NAMES)


def in_processor() -> set[str]:
    return {name for name, feature in NAMES.items() if __cpu_features__.get(feature)}


def slow_build_note(build: set[str], processor: set[str]) -> str:
    """To follow the device's name, which the user sees whenever they wait for it."""
    unused = [name for name in ESSENTIAL if name in processor - build]
    return f" (slowly: llama.cpp was built without {unused[0]}, so compile it again here)" if unused else ""
