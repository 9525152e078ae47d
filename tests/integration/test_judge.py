"""What was not compared never counts as agreeing, and a healthy program still reads absent."""

from dataclasses import replace

import pytest

from relapse.model.outcome import State
from relapse.model.settings import Settings
from support.programs import script

HOLDERS = """
import collections, dataclasses, functools, types

@dataclasses.dataclass(slots=True, frozen=True)
class Slotted:
    value: torch.Tensor

class Wrapped(torch.Tensor):
    @staticmethod
    def __new__(cls, inner):
        made = torch.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
        made.inner = inner
        return made

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        raise NotImplementedError

@torch.compiler.disable
def hold(y):
    return {}
"""


@pytest.mark.parametrize(
    "holder",
    [
        "torch.distributions.Categorical(logits=y.outer(y))",
        "Slotted(y)",
        "(y * n for n in (1, 2))",
        "iter([y])",
        "lambda: y",
        "functools.partial(torch.add, y)",
        "types.MappingProxyType({'y': y})",
        "collections.UserDict(y=y)",
        "{y}",
        "y.numpy()",
        "y.outer(y).to_sparse_csr()",
        "torch.nested.nested_tensor([y, y[:1]], layout=torch.jagged)",
        "torch.nested.nested_tensor([y, y[:1]])",
        "torch.quantize_per_tensor(y, 0.1, 0, torch.qint8)",
        "Wrapped(y)",
    ],
)
@pytest.mark.parametrize(("factor", "answer"), [(1, "absent"), (2, "present")])
def test_a_value_is_compared_whatever_holds_it(judge, holder, factor, answer):
    call = f"torch.compile(lambda x: hold(x + 1), backend=scaling({factor}))(torch.arange(3.0))"
    outcome = judge(HOLDERS.replace("{}", holder) + call)
    assert outcome.answer.value == answer, outcome.reason


def test_a_function_whose_results_cannot_be_read_is_not_called_right(judge):
    outcome = judge("""
        def freed(out, x):
            out.untyped_storage().resize_(0)
            return out
        torch.compile(torch.cos, backend="eager")(torch.ones(2))
        torch.compile(lambda x: x.sin(), backend=faulty(freed))(torch.ones(2))
    """)
    assert outcome.state is State.UNPROVEN
    assert "<lambda> was never compared: output is a tensor" in outcome.reason


def test_a_fault_under_vmap_or_in_the_middle_of_a_huge_tensor_is_found(judge):
    inner = "torch.compile(lambda x: x + 1, backend=scaling(2))"
    batched = judge(f"torch.vmap({inner})(torch.ones(2, 3))")
    assert batched.state is (State.BUG if batched.compared.graphs else State.UNPROVEN)
    middle = "faulty(lambda out, x: out.index_fill(0, torch.arange(2**23, 2**23 + 9), 0))"
    outcome = judge(
        f"torch.compile(lambda x: x + 1, backend={middle})(torch.ones(2**24 + 5).char())"
    )
    assert 2**23 <= outcome.failure.index[0] < 2**23 + 9
    assert "a sample was compared" in outcome.notes[0]


def test_an_attribute_that_only_eager_sets_is_a_difference(judge):
    outcome = judge("""
        class Box: pass
        def fill(box, x):
            if not torch.compiler.is_compiling():
                box.total = x.sum()
            return x + 1
        torch.compile(fill, backend="eager")(Box(), torch.ones(2))
    """)
    assert "args[0]: eager has .total, compiled does not" in outcome.reason


@pytest.mark.parametrize(
    "slip",
    [
        "torch.set_grad_enabled(False)",
        "torch.set_autocast_dtype('cpu', torch.float16)",
        "torch.set_default_dtype(torch.float16)",
        "torch.set_default_device('meta')",
    ],
)
def test_a_global_mode_that_a_call_leaves_changed_is_a_difference(judge, slip):
    outcome = judge(
        f"torch.compile(torch.sin, backend=faulty(lambda y, x: [y, {slip}][0]))(torch.ones(2))"
    )
    assert outcome.failure.name == "mode"


@pytest.mark.parametrize(
    ("values", "change"),
    [
        ("torch.randn(64).masked_fill(torch.arange(64) > 1, -1e9)", "out + 0.01"),
        ("torch.randn(64) - 1e4 * (torch.arange(64) > 9)", "out + 0.01"),
        ("torch.randn(64) * 1e-9", "out * 1.5"),
    ],
)
def test_neither_a_mask_nor_a_tiny_scale_hides_an_error(judge, values, change):
    outcome = judge(
        f"torch.compile(lambda x: x * 2, backend=faulty(lambda out, x: {change}))({values})"
    )
    assert outcome.answer.value == "present"


@pytest.mark.parametrize(
    "draw", ["torch.dropout(x, 0.5, True)", "x + torch.randn_like(x)", "x[torch.randperm(len(x))]"]
)
@pytest.mark.parametrize(("factor", "answer"), [(1, "absent"), (1.01, "present")])
def test_what_follows_random_numbers_is_compared(judge, draw, factor, answer):
    """The back end draws other numbers than eager does, as Inductor would."""
    outcome = judge(f"""
        def backend(graph, inputs):
            def run(*inputs):
                shifted and torch.rand(1)
                return scaling({factor})(graph, inputs)(*inputs)
            shifted = not torch._inductor.config.fallback_random
            return run
        torch.compile(lambda x: ({draw}).tanh(), backend=backend)(torch.randn(64))
    """)
    assert outcome.answer.value == answer, outcome.reason


def test_a_stale_guard_is_found_behind_dropout(judge):
    outcome = judge("""
        class Settings:
            gain = 1
        @torch.compiler.assume_constant_result
        def gain():
            return Settings.gain
        noisy = torch.compile(lambda x: torch.dropout(x, 0.5, True) * gain(), backend="eager")
        for Settings.gain in (1, 1.1):
            noisy(torch.ones(64))
    """)
    assert outcome.failure.call == "call 2 of <lambda>"


def test_a_fault_in_the_compilers_own_generator_is_found_in_the_default_run(judge):
    outcome = judge("""
        def backend(graph, _):
            if torch._inductor.config.fallback_random:
                return graph
            return lambda x: [torch.full_like(x, torch.nan)]
        torch.compile(torch.rand_like, backend=backend)(torch.ones(8))
    """)
    assert outcome.failure.actual == "nan"


PICK = "pick = torch.compile(lambda x, rows: x.index_select(0, rows), backend={})\n"
CAUGHT = "try:\n    pick(torch.ones(2), torch.tensor([5]))\nexcept Exception:\n    pass\n"
UNCAUGHT = "pick(torch.ones(2), torch.tensor([5]))\n"


def raising(error):
    return f"lambda *_: lambda *_: exec({f'raise {error}'!r})"


@pytest.mark.parametrize("call", [CAUGHT, UNCAUGHT], ids=["caught", "uncaught"])
@pytest.mark.parametrize(
    ("backend", "answer", "reason"),
    [
        ("'eager'", "absent", "both reject"),
        (raising("RuntimeError('kernel: index out of bounds: 0 <= tmp0 < 2')"), "absent", "both"),
        (raising("KeyError('buf0')"), "present", "for another reason"),
        ("crashing", "present", "for another reason"),
        ("lambda *_: lambda *_: os.abort()", "present", "SIGABRT"),
        (raising("RuntimeError('the pool is empty')"), "untestable", "it is unclear whether"),
    ],
    ids=["same", "bounds check", "unrelated", "in compiling", "crash", "unclear"],
)
def test_only_a_rejection_agrees_with_eagers(judge, backend, call, answer, reason):
    outcome = judge(PICK.format(backend) + call)
    assert (outcome.answer.value, reason in outcome.reason) == (answer, True), outcome.reason


@pytest.mark.parametrize("body", ["x.no_such_method()", "no_such_name(x)", "x.sum(no_such=1)"])
def test_a_script_that_is_broken_on_the_build_cannot_be_judged(judge, body):
    outcome = judge(f"torch.compile(lambda x: {body}, backend='eager')(torch.ones(2))")
    assert outcome.state is State.EAGER_FAILS


@pytest.mark.parametrize("report", ["sys.exit(0 if seen else 1)", "assert seen, 'not reproduced'"])
@pytest.mark.parametrize(("factor", "answer"), [(1, "absent"), (2, "present")])
def test_the_compiled_calls_decide_whatever_the_script_means_by_its_status(
    judge, report, factor, answer
):
    outcome = judge(f"""
        x = torch.ones(2)
        seen = not torch.equal(torch.compile(torch.sin, backend=scaling({factor}))(x), x.sin())
        {report}
    """)
    assert outcome.answer.value == answer


@pytest.mark.parametrize(
    "rest",
    [
        "torch.compile(torch.cos, backend=scaling(2))(x)",
        "later(x)",
        "def go():\n    return later(x)\ngo()",
    ],
)
@pytest.mark.parametrize("stop", ["x.view(3)", "sys.exit(1)"])
def test_a_script_that_stops_before_a_compiled_call_is_told_both_lines(judge, tmp_path, stop, rest):
    outcome = judge(
        "x = torch.compile(torch.sin, backend='eager')(torch.ones(2))\n"
        f"later = torch.compile(torch.tan, backend=scaling(2))\n{stop}\n{rest}\n"
    )
    lines = (tmp_path / "script.py").read_text().splitlines()
    assert outcome.state is State.EAGER_FAILS
    assert (
        f"at line {lines.index(stop) + 1}, before its compiled call at line {len(lines)}"
        in outcome.reason
    )


@pytest.mark.parametrize(
    "source",
    [
        """
        weight = torch.nn.Parameter(torch.ones(2))
        step = torch.compile(lambda x: weight.data.mul_(2) + x, backend="aot_eager")
        [step(torch.ones(2)) for _ in range(3)]
        """,
        """
        import datetime, time
        def slow(graph, _):
            time.sleep(1.2)
            return graph
        net = torch.nn.Linear(2, 2)
        net.register_buffer("seconds", torch.zeros(()))
        fast = torch.compile(net, backend=slow)
        for _ in range(2):
            start = datetime.datetime.now()
            fast(torch.ones(2))
            net.seconds += (datetime.datetime.now() - start).seconds
        """,
        """
        ragged = lambda x: torch.nested.nested_tensor_from_jagged(x + 1, torch.tensor([0, 1, 3]))
        torch.compile(ragged, backend="eager")(torch.ones(3, 2))
        """,
        "torch.compile(lambda x: (x + 1).split(2, 1), backend=scaling(1))(torch.ones(3, 4))",
        "torch.compile(torch.cos)\ntorch.compile(torch.sin, backend='eager')(torch.ones(2))",
    ],
    ids=[".data", "rounded timer", "nested", "interleaved views", "never called"],
)
def test_these_are_no_faults(judge, source):
    outcome = judge(source)
    assert outcome.answer.value == "absent", outcome.reason


def test_the_sign_of_zero_is_a_note_unless_it_is_asked_about(judge):
    source = "torch.compile(torch.neg, backend=faulty(lambda out, x: out + 0.0))(torch.zeros(2))"
    assert (judge(source).answer.value, "--signed-zeros" in judge(source).notes[0]) == (
        "absent",
        True,
    )
    failure = judge(source, signed_zeros=True).failure
    assert (failure.name, failure.expected, failure.actual) == ("signed_zero", "-0", "0")


@pytest.mark.parametrize(("backend", "answer"), [("crashing", "untestable"), ("'eager'", "absent")])
def test_suppress_errors_voids_a_pass_only_if_it_hid_something(judge, backend, answer):
    outcome = judge(f"""
        import torch._dynamo
        torch._dynamo.config.suppress_errors = True
        torch.compile(torch.cos, backend="eager")(torch.ones(2))
        torch.compile(lambda x: x + 1, backend={backend})(torch.ones(2))
    """)
    assert outcome.answer.value == answer


def test_a_function_that_is_compiled_behind_relapses_back_is_named(judge):
    outcome = judge("""
        def hidden(x):
            return x + 1
        torch.compile(torch.cos, backend="eager")(torch.ones(2))
        torch._dynamo.optimize(scaling(2))(hidden)(torch.ones(2))
    """)
    assert outcome.state is State.UNPROVEN and outcome.reason.startswith("torch._dynamo.optimize (")


@pytest.mark.parametrize(("when", "state"), [("", State.BUG), ("torch.empty(2**60)", State.VOID)])
def test_running_out_of_memory_is_the_compilers_fault_only_if_eager_fits(judge, when, state):
    greedy = "faulty(lambda out, x: torch.empty(2**60))"
    assert (
        judge(f"{when}\ntorch.compile(torch.sin, backend={greedy})(torch.ones(2))").state is state
    )


LONG_JOB = """
    import time
    step = torch.compile(lambda x: x + 1, backend={})
    while True:
        step(torch.ones(2))
        time.sleep(0.05)
"""


@pytest.mark.parametrize("options", [{"calls": 3}, {"limit": 3}])
@pytest.mark.parametrize(("backend", "answer"), [("'eager'", "absent"), ("scaling(2)", "present")])
def test_a_job_with_no_end_is_judged_on_what_ran(judge, options, backend, answer):
    outcome = judge(LONG_JOB.format(backend), **options)
    assert outcome.answer.value == answer, outcome.reason
    assert outcome.compared.calls == options.get("calls", outcome.compared.calls) > 0


def test_a_compiled_call_that_never_returns_is_a_hang_and_no_long_job(judge):
    outcome = judge(
        "import time\nstuck = faulty(lambda *_: time.sleep(99))\n"
        "torch.compile(torch.cos, backend='eager')(torch.ones(2))\n"
        "torch.compile(torch.sin, backend=stuck)(torch.ones(2))",
        limit=4,
    )
    assert (outcome.state, outcome.failure.kind) == (State.BUG, "timeout")


def test_a_librarys_signal_handler_does_not_disguise_a_crash(pool, tmp_path):
    """gmpy2, which torch imports where it is installed, turns SIGFPE into SIGABRT like this."""
    program = script(
        tmp_path,
        """
        import ctypes, signal
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGFPE, libc.abort)
        import torch
        backend = lambda *_: signal.raise_signal(signal.SIGFPE)
        torch.compile(torch.sin, backend=backend)(torch.ones(1))
        """,
    )
    assert pool.judge(replace(program, isolation="spawn")).failure.name == "SIGFPE"


def test_settings_send_a_program_through_export_without_an_edit(pool, tmp_path):
    program = script(
        tmp_path,
        """
        import torch
        torch.compile(lambda x: x + torch.compiler.is_exporting(), backend="eager")(torch.ones(2))
        """,
    )
    assert pool.judge(program).state is State.PASSES
    assert pool.judge(program.under(Settings(route="export"))).state is State.BUG


def test_what_torch_will_not_compile_on_this_machine_is_no_bug(judge):
    outcome = judge("""
        def backend(graph, _):
            raise NotImplementedError("torch.compile on current platform is not supported for CPU.")
        torch.compile(torch.sin, backend=backend)(torch.ones(2))
    """)
    assert outcome.state is State.SKIPPED
