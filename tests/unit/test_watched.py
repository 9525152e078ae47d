"""A watched program agrees with eager only on what was compared."""

from relapse.judge.watched import outcome_of
from relapse.model.trace import BrokenHook, Call, Graph, Replayed, Trace, Unseen
from relapse.workflows.shared.costs import cost_lines


def ran(graph, *skipped):
    call = Call(kind="graph", label="call 1 of step", function="step", ran=(graph,))
    return Graph(graph, call.label), *(Replayed(graph=1, call=call, skipped=s) for s in skipped)


def said(*records, calls, every_call=False):
    outcome = outcome_of(Trace(records), calls, every_call=every_call)
    return f"{outcome.answer.value}: {outcome.reason}"


def test_agreement_says_how_few_calls_it_rests_on():
    assert said(*ran("1.1", ""), calls=6).endswith("with eager on the 1 compared of 6 calls")


def test_one_ranks_agreement_does_not_stand_for_a_graph_of_the_same_number_in_another():
    answer = said(*ran("1.1", ""), *ran("2.1", "it takes a list"), calls=2)
    assert answer == "untestable: call 1 of step was never compared: it takes a list"


def test_a_graph_whose_process_died_in_its_replay_is_no_pass():
    assert said(*ran("1.1", ""), *ran("2.1"), calls=2).startswith("untestable")


def test_a_call_that_could_not_be_replayed_is_no_pass_where_each_was_asked_for():
    records = ran("1.1", "", "it needs too much memory")
    assert said(*records, calls=2).startswith("absent")
    assert said(*records, calls=2, every_call=True).startswith("untestable: 1 of 2 calls")


def test_unseen_code_and_a_broken_hook_are_no_pass():
    for record in (Unseen("torch._inductor.compile"), BrokenHook("it has no such name")):
        assert said(*ran("1.1", ""), record, calls=1).startswith("untestable")


def test_the_line_of_costs_gives_the_true_reason_for_having_no_counts():
    (line,) = cost_lines(outcome_of(Trace(ran("1.1", "")), 1, every_call=False))
    assert "not counted, since watch does not follow Dynamo" in line
