import pytest

pytest.importorskip("llama_cpp")

from engine.backends.llama.instruction_sets import in_build, in_processor, slow_build_note


def test_a_build_that_runs_here_uses_nothing_that_the_processor_lacks():
    assert in_build() <= in_processor()


@pytest.mark.parametrize(
    ("build", "processor", "named"),
    [
        (set(), {"AVX", "AVX2", "AVX512"}, "AVX2"),
        ({"NEON"}, {"NEON", "DOTPROD"}, "DOTPROD"),
        ({"AVX", "AVX2"}, {"AVX", "AVX2", "AVX512"}, None),
        ({"AVX"}, {"AVX"}, None),
    ],
)
def test_only_a_build_that_is_several_times_slower_is_pointed_out(build, processor, named):
    note = slow_build_note(build, processor)
    assert named in note if named else note == ""
