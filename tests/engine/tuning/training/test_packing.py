from hypothesis import given
from hypothesis import strategies as st

from engine.tuning.training.packing import Reply, pack


def test_a_shared_beginning_is_there_once():
    packed = pack([[Reply([1, 2, 3, 4], 2), Reply([1, 2, 3, 4, 5, 6, 7], 5)], [Reply([1, 2, 8, 9], 3)]])
    assert (packed.tokens, packed.positions) == ([1, 2, 3, 4, 5, 6, 8], [0, 1, 2, 3, 4, 5, 2])
    assert (packed.scored, packed.targets) == ([1, 2, 4, 5, 6], [3, 4, 6, 7, 9])


@given(st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=6), min_size=1, max_size=6))
def test_each_target_is_predicted_from_exactly_the_tokens_before_it(sequences):
    packed = pack([[Reply(tokens, 1)] for tokens in sequences])
    seen = [b.path[: len(b.path) - later] for b in packed.branches for later in reversed(range(b.size))]
    assert [path[-1] for path in seen] == list(range(len(packed.tokens)))
    lessons = [
        [*(packed.tokens[place] for place in seen[scored]), target]
        for scored, target in zip(packed.scored, packed.targets, strict=True)
    ]
    assert lessons == [tokens[:end] for tokens in sequences for end in range(2, len(tokens) + 1)]
