from engine.stop import StopToken


def test_a_child_stops_with_its_parent_and_never_the_reverse():
    parent = StopToken()
    with parent.child() as first, parent.child() as second:
        first.stop()
        assert (parent.stopped, second.stopped) == (False, False)
        parent.stop()
        assert second.stopped
    with parent.child() as late:
        assert late.stopped


def test_an_interrupt_runs_once_and_only_within_its_block():
    stop, interrupted = StopToken(), []
    with stop.interrupting(lambda: interrupted.append("past")):
        pass
    with stop.interrupting(lambda: interrupted.append("present")):
        stop.stop()
        stop.stop()
    assert interrupted == ["present"]
