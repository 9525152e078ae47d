"""Most bugs here are planted by a back end of the script's own, so they hold on any torch."""

import signal
import subprocess
import sys
import time

import pytest

from relapse.model.errors import CannotTell
from relapse.source.layout import count_lines
from relapse.workflows.minimize import session
from relapse.workflows.minimize.candidates import Way
from relapse.workflows.minimize.checks import OwnChecks
from relapse.workflows.minimize.schedule import Reduction
from support.programs import BIG_WITH_A_WRONG_RELU
from support.reducing import OnOneRunner, code, minimize

MODEL = """
    import torch
    from torch import nn

    def squash(x, gain=2.0):
        if gain < 0:
            raise ValueError("a negative gain")
        return torch.erfinv(x.tanh() / gain)

    class Block(nn.Module):
        def __init__(self, width):
            super().__init__()
            self.body = nn.Sequential(nn.Linear(width, width), nn.ReLU())

        def forward(self, x):
            return x + squash(self.body(x))

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = nn.ModuleList([Block(12), Block(12)])
            self.head = nn.Linear(12, 3)

        def forward(self, x):
            for block in self.blocks:
                x = block(x)
            return self.head(x), x.mean()

    def main():
        net = torch.compile(Net().eval(), dynamic=False)
        for step in range(3):
            logits, mean = net(torch.randn(5, 12))
            print(step, logits.sum().item(), mean)

    main()
"""


def planted(tmp_path, name, body):
    """A back end in a package beside the script, where reducing leaves it alone."""
    folder = tmp_path / "site" / "planted"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "__init__.py").open("a") as file:
        file.write(f"def {name}(graph, inputs):\n    " + code(body).replace("\n", "\n    ") + "\n")
    return f"import sys\nsys.path.append({str(folder.parent)!r})\nimport planted, torch\n"


def ending(runner, tmp_path, text):
    with OnOneRunner(runner, tmp_path) as trials:
        return trials.plainly(text)


def test_a_model_is_cut_down_to_the_one_operation_that_matters(runner, tmp_path):
    class ErfinvIsTheBug(OnOneRunner):
        def shows(self, source):
            return ".erfinv(" in source.partition("def ")[2] and self.works(source)

    with ErfinvIsTheBug(runner, tmp_path) as trials:
        trials._needs_a_call = True
        reduction = Reduction(code(MODEL), trials, OwnChecks(), lambda *step: None)
        reduction.strip_at_once(None)
        assert reduction.current.count("def forward") == 1 and "squash" not in reduction.current
        reduction.cut()
        reduction.rounds()
        reduction.polish()
    assert reduction.best == code("""
        import torch

        def forward(x):
            return torch.erfinv(x)
        torch.compile(forward, backend='eager')(torch.rand(2, 2))
    """)


def test_it_does_not_slide_into_the_crash_that_lies_behind_the_first(runner, tmp_path):
    head = planted(
        tmp_path,
        "picky",
        """
        raise (KeyError("cos") if "cos" in graph.code else ValueError("any other graph"))
        """,
    )
    script = (
        "try:\n    torch.compile(lambda x: x.sin().cos(), backend=planted.picky)(torch.ones(2))\n"
    )
    outcome, _ = minimize(
        runner, tmp_path, head + script + "except Exception as e:\n    print(e)\n"
    )
    assert outcome.confirmed and ".cos()" in outcome.text and ".sin()" not in outcome.text
    assert ending(runner, tmp_path, outcome.text).name == "KeyError"


def test_the_scripts_own_check_is_kept_as_it_is_where_it_is_the_only_sign(runner, tmp_path):
    script = """
        import torch
        def f(x):
            return x.sin()
        graphs = []
        torch.compile(f, backend=lambda graph, _: graphs.append(1) or graph)(torch.ones(2, 2))
        assert len(graphs) == 0, "recompiled"
        assert not graphs, "recompiled"
    """
    outcome, _ = minimize(runner, tmp_path, script)
    assert outcome.confirmed and "own check" in outcome.notes[0]
    assert outcome.text.endswith('\nassert len(graphs) == 0, "recompiled"\n')


WRONG = {
    "input": "def f(d): d['n'].add_(1)\nc(f)({'n': torch.ones(2)})",
    "state": "n = torch.ones(2)\ndef f():\n    global n\n    n = n.add(1)\nc(f)()",
    "gradient": (
        "def main():\n    w = torch.ones(2, requires_grad=True)\n"
        "    c(lambda w: w * w.clone())(w).sum().backward()\nmain()"
    ),
}


@pytest.mark.parametrize("role", WRONG)
def test_a_silent_bug_becomes_a_check_that_passes_once_it_is_fixed(runner, tmp_path, role):
    head = planted(
        tmp_path,
        "careless",
        """
        slips = {"add_": "sub_", "add": "sub", "clone": "detach"}
        for node in graph.graph.nodes:
            node.target = slips.get(node.target, node.target)
        graph.recompile()
        return graph
        """,
    )
    script = head + "c = torch.compile(backend=planted.careless)\n" + WRONG[role]
    outcome, _ = minimize(runner, tmp_path, script, budget=0)
    assert (outcome.failure.where, outcome.confirmed, outcome.finished) == (role, True, False)
    assert ending(runner, tmp_path, outcome.text).name == "AssertionError"
    fixed = outcome.text.replace("planted.careless", '"eager"')
    assert ending(runner, tmp_path, fixed) is None


def test_a_view_of_the_wrong_part_of_its_base_becomes_a_check(runner, tmp_path):
    head = planted(tmp_path, "shifting", "return lambda *given: [max(given, key=len)[0]]")
    pick = "torch.compile(lambda whole, tail: (whole.sum(), tail[0])[1], backend=planted.shifting)"
    script = f"{head}x = torch.ones(3, 2)\n{pick}(x, x[1:])\n"
    outcome, _ = minimize(runner, tmp_path, script, budget=0)
    assert (outcome.failure.name, outcome.confirmed) == ("aliasing", True)
    assert ending(runner, tmp_path, outcome.text.replace("planted.shifting", '"eager"')) is None


@pytest.mark.long
def test_a_check_of_a_function_that_draws_passes_once_it_is_fixed(runner, tmp_path):
    head = planted(
        tmp_path,
        "inflating",
        """
        import torch._inductor
        compiled = torch._inductor.compile(graph, inputs)
        return lambda *given: [compiled(*given)[0] * 1.05]
        """,
    )
    noisy = "torch.compile(lambda x: x + torch.randn_like(x), backend=planted.inflating)"
    outcome, _ = minimize(runner, tmp_path, f"{head}{noisy}(torch.zeros(8))\n", budget=0)
    assert outcome.confirmed
    assert ending(runner, tmp_path, outcome.text.replace("planted.inflating", '"inductor"')) is None


def test_a_missing_rejection_becomes_a_check_that_compiled_must_raise(runner, tmp_path):
    head = planted(tmp_path, "lenient", "return lambda *inputs: inputs[:1]")
    pick = "lambda x, rows: x.index_select(0, rows)"
    call = f"torch.compile({pick}, backend=planted.lenient)(torch.ones(2), torch.tensor([5]))"
    outcome, _ = minimize(runner, tmp_path, f"{head}print('picking')\nprint({call})\n")
    assert (outcome.failure.name, outcome.confirmed) == ("raises", True)
    assert "picking" not in outcome.text
    assert ending(runner, tmp_path, outcome.text).name == "AssertionError"
    assert ending(runner, tmp_path, outcome.text.replace("planted.lenient", '"eager"')) is None


@pytest.mark.parametrize(
    "driver",
    [
        "def run(compile):\n    return compile(f, backend=planted.crashing)(torch.ones(2))\n"
        "run(torch.compile)",
        "run = lambda call: call(torch.ones(2))\nrun(f)\n"
        "run(torch.compile(f, backend=planted.crashing, dynamic=not False))",
    ],
    ids=["compile as an argument", "a call in a lambda"],
)
def test_a_helper_that_drives_the_compiled_call_is_taken_apart(runner, tmp_path, driver):
    head = planted(tmp_path, "crashing", "raise KeyError('the bug')")
    outcome, _ = minimize(runner, tmp_path, f"{head}def f(x):\n    return x.sin()\n{driver}\n")
    assert outcome.confirmed
    assert outcome.text.count("backend=") == 1
    assert "run" not in outcome.text and "lambda" not in outcome.text


def test_a_lost_sign_of_zero_becomes_a_check_of_the_sign(runner, tmp_path):
    head = planted(tmp_path, "unsigned", "return lambda x: [graph(x)[0] + 0.0]")
    script = head + "torch.compile(lambda x: -x, backend=planted.unsigned)(torch.zeros(2))"
    outcome, _ = minimize(runner, tmp_path, script, budget=0, signed_zeros=True)
    assert outcome.confirmed and ".signbit()" in outcome.text


@pytest.mark.long
def test_a_unittest_is_reduced_by_the_failure_inside_it(runner, tmp_path):
    script = """
        import torch, unittest
        class Tests(unittest.TestCase):
            def test_sine(self):
                broken = torch.compile(lambda x: x.sin(), backend=lambda *_: lambda x: (x,))
                self.assertEqual(broken(torch.ones(1)), torch.ones(1).sin())
        unittest.main()
    """
    outcome, _ = minimize(runner, tmp_path, script)
    assert outcome.confirmed and outcome.failure.kind == "mismatch"
    assert "unittest" not in outcome.text


def test_a_flaky_bug_gets_its_retries(runner, tmp_path, lasting):
    head = planted(
        tmp_path,
        "moody",
        f"""
        with open({str(lasting / "count")!r}, "a") as count:
            count.write(".")
            assert count.tell() % 2, "every second time"
        return graph
        """,
    )
    script = head + "torch.compile(lambda x: x.sin(), backend=planted.moody)(torch.ones(2))"
    outcome, trials = minimize(runner, tmp_path, script, budget=0)
    assert trials.bug.rate == (10, 20)
    assert outcome.confirmed and f"for _ in range({trials.bug.rate.attempts}):" in outcome.text


@pytest.mark.long
def test_a_bug_that_a_fork_hides_gets_a_new_interpreter(runner, tmp_path):
    class SpawnsWhenAsked(OnOneRunner):
        spawns = True

    script = """
        import sys
        forked = "torch" in sys.modules
        import torch
        backend = lambda graph, _: graph if forked else 1 / 0
        torch.compile(lambda x: x + 1, backend=backend)(torch.ones(1))
    """
    outcome, trials = minimize(runner, tmp_path, script, 0, SpawnsWhenAsked, attempts=1)
    assert trials.way is Way.SPAWN
    assert outcome.confirmed and outcome.failure.name == "ZeroDivisionError"


@pytest.mark.long
def test_the_result_needs_neither_the_scripts_arguments_nor_its_neighbours(runner, tmp_path):
    (tmp_path / "broken.py").write_text("def backend(graph, inputs):\n    raise KeyError('k')\n")
    script = """
        import sys, torch, broken
        torch.compile(lambda x: x + 1, backend=broken.backend)(torch.ones(int(sys.argv[1])))
    """
    outcome, _ = minimize(runner, tmp_path, script, arguments=("2",))
    assert outcome.confirmed
    assert "broken" not in outcome.text and "argv" not in outcome.text


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("import no_such_package", "needs a package.*no_such_package"),
        ("open('no_such_file.pt')", "needs a file.*no_such_file.pt"),
        ("import torch\ntorch.ones(2) @ torch.ones(3)", "fails in eager too"),
        ("import torch", "compiled nothing"),
        (
            "import torch\ntorch.compile(lambda x: x + 1, backend='eager')(torch.ones(1))",
            "shows no bug on this build",
        ),
    ],
)
def test_a_script_with_nothing_to_reduce_is_told_why(runner, tmp_path, script, said):
    with pytest.raises(CannotTell, match=said):
        minimize(runner, tmp_path, script, attempts=1)


@pytest.mark.parametrize(
    ("text", "out", "said"),
    [
        ("def (", "out.py", "does not parse"),
        ("x = 1", "./report.py", "is the script itself"),
        ("x = 1", "nowhere/out.py", "Cannot write"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(relapse, tmp_path, text, out, said):
    (tmp_path / "report.py").write_text(text)
    done = relapse("minimize", "report.py", "-o", out)
    assert (done.returncode, said in done.stderr) == (128, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


@pytest.mark.long
def test_ctrl_c_leaves_the_best_result_so_far_and_the_input_as_it_was(runner, tmp_path):
    script, out = tmp_path / "l'été 1.py", tmp_path / "out.py"
    text = code(MODEL).replace("dynamic=False", "backend=lambda graph, _: 1 / 0")
    saved = ("\ufeff" + text.replace("\n", "\r\n")).encode()
    script.write_bytes(saved)
    command = [sys.executable, "-m", "relapse", "minimize", script, "-o", out, "-j1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        steps = (line for line in process.stderr if " lines " in line)
        next(steps), next(steps)
        process.send_signal(signal.SIGINT)
        assert "best result so far" in process.stderr.read()
    assert process.returncode == 130
    assert script.read_bytes() == saved
    assert count_lines(out.read_text()) < count_lines(text)
    assert ending(runner, tmp_path, out.read_text()).name == "ZeroDivisionError"


def test_a_result_has_no_more_lines_than_it_may_however_long_they_are(runner, tmp_path):
    head = planted(tmp_path, "wrong", "return lambda *inputs: [graph(*inputs)[0] + 1]")
    call = "torch.compile(lambda x: x * 2, backend=planted.wrong)(x)"
    script = f"{head}x = torch.tensor({list(range(500))})\n{call}\n"
    outcome, _ = minimize(runner, tmp_path, script, budget=0, most_lines=count_lines(script))
    assert outcome.confirmed and count_lines(outcome.text) <= count_lines(script)


def test_the_budget_ends_a_run_that_is_under_way_and_is_no_hang(runner, tmp_path, monkeypatch):
    monkeypatch.setattr(session, "_LEAST_BUDGET", 0)
    head = planted(tmp_path, "slow", "__import__('time').sleep(600)")
    started = time.monotonic()
    with pytest.raises(CannotTell, match="budget ended before"):
        minimize(
            runner, tmp_path, f"{head}torch.compile(abs, backend=planted.slow)(torch.ones(1))", 3
        )
    assert time.monotonic() - started < 60


@pytest.mark.long
def test_a_big_graph_is_sliced_before_its_source_is_edited(runner, tmp_path):
    outcome, trials = minimize(runner, tmp_path, BIG_WITH_A_WRONG_RELU)
    assert outcome.confirmed and "relu" in outcome.text and "0.9" not in outcome.text
    assert sum("range(20)" in source for source in trials.tried) == 1


def test_a_gradient_that_only_lockstep_saw_wrong_becomes_a_check(runner, tmp_path):
    body = """
        def run(*inputs):
            torch.rand(1) if draws else None
            (y,) = graph(*inputs)
            return [y + (y - y.detach())]
        torch = __import__("torch")
        draws = not torch._inductor.config.fallback_random
        return run
    """
    script = planted(tmp_path, "steep", body) + code("""
        def noisy(scale, weight):
            return scale * weight * torch.rand(64)
        given = torch.ones(64, requires_grad=True)
        torch.compile(noisy, backend=planted.steep)(torch.ones(64), given).sum().backward()
    """)
    outcome, _ = minimize(runner, tmp_path, script, budget=0)
    assert outcome.failure.graph and outcome.confirmed and "given.grad" in outcome.text
