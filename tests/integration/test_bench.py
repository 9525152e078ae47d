"""What the bench remembers, and what it runs again."""

from relapse.judge.bench import Bench
from relapse.model.outcome import State
from support.programs import script

AGREES = "import torch\ntorch.compile(lambda x: x + 1, backend='eager')(torch.ones(1))\n"


def test_a_pass_is_remembered_unless_it_rests_on_too_few_tries(pool, tmp_path):
    bench, program = Bench(pool), script(tmp_path, "raise SystemExit('the file is not run')")
    first = bench.judge(program, AGREES)
    assert first.state is State.PASSES
    assert (bench.judge(program, AGREES) is first, bench.tries) == (True, 1)
    assert (bench.judge(program, AGREES, attempts=2).tries, bench.tries) == (2, 3)


def test_a_judgement_uses_the_eager_run_before_it_only_for_the_same_source(pool, tmp_path):
    bench, program = Bench(pool), script(tmp_path, "")
    first = bench.eager(program, AGREES)
    assert bench.eager(program, AGREES) is first
    assert bench.eager(program, AGREES + "1 / 0").failure.name == "ZeroDivisionError"
