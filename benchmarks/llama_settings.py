"""llama.cpp's speed with Chainring's settings, and with each one changed: `python -m benchmarks.llama_settings MODEL`.

Run it on an idle machine. All figures are tokens a second.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import llama_cpp

from engine.backends.llama.cache import Cache, Sequence
from engine.backends.llama.instruction_sets import NAMES, in_build, in_processor
from engine.backends.llama.loading import BATCH, Tuning, load_weights, new_context
from engine.backends.llama.model import SLOTS
from engine.models.locate import gguf_path

DEPTH = 2048
WRITTEN = 12  # tokens
Clock = Callable[[], float]


class Row(NamedTuple):
    setting: str
    read: float
    write: float
    forced: float  # four tokens to a pass
    deep_read: float
    deep_write: float
    deep_rows: float  # one token for each slot to a pass


HEADINGS = ("Setting", "Read", "Write", "Write by fours", "Read, deep", "Write, deep", f"{SLOTS} rows, deep")


def variants(chosen: Tuning) -> dict[str, Tuning]:
    threads = sorted({max(chosen.threads // 2, 1), os.cpu_count() or 1} - {chosen.threads})
    return {
        "Chainring's": chosen,
        **{f"Threads: {count}, not {chosen.threads}": replace(chosen, threads=count) for count in threads},
        **{f"`n_ubatch` {size}": replace(chosen, micro_batch=size) for size in (64, 256)},
        "Flash attention off": replace(chosen, flash_attention=False),
        "q8_0 cache": replace(chosen, cache_type=llama_cpp.GGML_TYPE_Q8_0),
        "Weights not repacked": replace(chosen, repack=False),
    }


def settings_rows(path: Path, clock: Clock = time.perf_counter) -> Iterator[Row]:
    for setting, tuning in variants(Tuning()).items():
        yield measure(path, setting, tuning, clock)


def measure(path: Path, setting: str, tuning: Tuning, clock: Clock, stretch: int = BATCH, depth: int = DEPTH) -> Row:
    weights, _ = load_weights(path, tuning, use_gpu=llama_cpp.llama_supports_gpu_offload())
    with closing(weights):
        context = new_context(weights, tuning, depth + 2 * stretch, SLOTS + 1)
        cache = Cache(context, SLOTS + 1)
        chat, *rows = cache.sequences

        def speed(sequences: list[Sequence], tokens: int, passes: int = 1) -> float:
            """Of the fastest pass, since whatever else the machine does only ever adds time."""
            times = []
            for _ in range(passes):
                started = clock()
                cache.read({each: list(range(1000, 1000 + tokens)) for each in sequences}, sequences)
                times.append(clock() - started)
            return len(sequences) * tokens / min(times)

        speed([chat], 1)  # pages the weights in
        write, forced = speed([chat], 1, WRITTEN), speed([chat], 4, 3)
        cache.forget_after(chat, 0)
        read = speed([chat], stretch)
        # Attention costs the same whatever the cells hold, so copies of this stretch stand in for reading more.
        copy, spare = cache.snapshot(chat), rows[0]
        for start in range(stretch, depth, stretch):
            cache.restore(spare, copy)
            context.kv_cache_seq_shift(spare.number, 0, -1, start)
            context.kv_cache_seq_cp(spare.number, chat.number, 0, -1)
            cache.forget_after(spare, 0)
            chat.tokens += copy.tokens
        deep_write, deep_read = speed([chat], 1, WRITTEN), speed([chat], stretch // 2)
        for row in rows:
            cache.share(chat, row, depth)
        return Row(setting, read, write, forced, deep_read, deep_write, speed(rows, 1, 2))


def instruction_sets() -> str:
    build, processor = in_build(), in_processor()
    used, unused = (", ".join(name for name in NAMES if name in names) for names in (build, processor - build))
    return f"The build uses: {used or 'none'}. The processor also has: {unused or 'none'}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a .gguf file, or a catalogue name")
    parser.add_argument("--cpu-time", action="store_true", help="time by the process's CPU time, on a busy machine")
    arguments = parser.parse_args()
    if not ((path := gguf_path(arguments.model)) and path.is_file()):
        parser.error(f"{arguments.model} is neither a .gguf file nor a catalogue model that is installed.")
    print(f"Vector instructions. {instruction_sets()}\nDeep is after {DEPTH:,} tokens.\n")
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for setting, *speeds in settings_rows(path, time.process_time if arguments.cpu_time else time.perf_counter):
        print(f"| {setting} | {' | '.join(f'{speed:.1f}' for speed in speeds)} |", flush=True)


if __name__ == "__main__":
    main()
