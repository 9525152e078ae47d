"""Real runs of each kind of program that could hide a fault from the account."""

import textwrap

import pytest

from relapse.judge.pool import Pool
from relapse.model.outcome import State
from relapse.observe.hooks import HOOKS
from support.programs import script

FAULTY = pytest.mark.parametrize(("factor", "answer"), [(1, "absent"), (2, "present")])
WARM = "torch.compile(torch.cos, backend='eager')(torch.ones(2))\n"
# It spoils the graph that it is given second, and no other.
SECOND_GRAPH = """
made = []
def second(graph, inputs):
    made.append(graph)
    return scaling({})(graph, inputs) if len(made) == 2 else graph
"""


@FAULTY
@pytest.mark.parametrize("late", ["x = torch.ones(3)", "Mode.late = True"], ids=["shape", "global"])
def test_a_graph_that_is_made_after_sampling_has_thinned_is_compared(judge, late, factor, answer):
    outcome = judge(
        SECOND_GRAPH.format(factor)
        + f"""
import relapse.observe.sampling
relapse.observe.sampling._MOST_CALLS = 4
class Mode:
    late = False
step, x = torch.compile(lambda x: x + 2 if Mode.late else x + 1, backend=second), torch.ones(2)
for number in range(1, 13):
    if number == 11:
        {late}
    step(x)
"""
    )
    assert (outcome.answer.value, outcome.compared.graphs) == (answer, 2), outcome.reason
    assert factor == 1 or "call 11" in outcome.reason


def test_calls_after_dynamo_gave_up_are_not_counted_as_compared(judge):
    outcome = judge("""
        import torch._dynamo
        torch._dynamo.config.cache_size_limit = 2
        step = torch.compile(lambda x, word: x + len(word), backend="eager")
        for word in "abcde":
            step(torch.ones(2), word)
    """)
    assert (outcome.state, outcome.compared.calls) == (State.PASSES, 2)
    assert any("ran in eager" in note and "2 more" in note for note in outcome.notes)


STALE_GUARD = """
class Settings:
    gain = 1
@torch.compiler.assume_constant_result
def gain():
    return Settings.gain
scaled = torch.compile(lambda x: x * gain(), backend="eager")
for Settings.gain in (1, {}):
    scaled(x)
"""


@FAULTY
@pytest.mark.parametrize(
    "chance",
    [
        "torch.manual_seed(datetime.datetime.now().microsecond); x = torch.randn(4)",
        "torch.seed(); x = torch.randn(4)",
        "x = torch.randn(4, generator=torch.Generator().manual_seed(time.time_ns() % 2**31))",
        "random.seed(); x = torch.tensor([random.random()])",
        "x = torch.tensor([random.Random(os.getpid()).random()])",
        "x = torch.tensor([random.SystemRandom().random()])",
        "numpy.random.seed(os.getpid()); x = torch.tensor(numpy.random.rand(4))",
    ],
)
def test_a_seed_that_chance_gave_is_the_same_in_every_run(judge, chance, factor, answer):
    outcome = judge(f"import datetime, numpy, random, time\n{chance}" + STALE_GUARD.format(factor))
    assert (outcome.answer.value, outcome.compared.replays) == (answer, 0), outcome.reason


def test_data_that_cannot_be_repeated_leaves_guards_unproven(judge):
    outcome = judge("x = torch.tensor(list(os.getrandom(64))).float()" + STALE_GUARD.format(2))
    assert outcome.state is State.UNPROVEN and "tracing or guards" in outcome.reason


def test_the_programs_clock_still_measures_time(judge):
    outcome = judge(f"""
        import pickle, time
        class Timer:
            clock = time.time
        start = Timer().clock()
        {WARM.strip()}
        time.sleep(0.05)
        assert 0.05 <= pickle.loads(pickle.dumps(time.time))() - start < 600
    """)
    assert (outcome.state, outcome.notes) == (State.PASSES, ())


def test_unwritten_memory_hides_no_stale_guard_beside_it(judge):
    source = STALE_GUARD.replace("x * gain()", "torch.cat([x * gain(), torch.empty(999)])")
    assert judge("x = torch.ones(4)" + source.format(1)).state is State.PASSES
    assert judge("x = torch.ones(4)" + source.format(2)).state is State.BUG


@pytest.mark.parametrize("shifted", [False, True], ids=["plain", "behind dropout"])
@pytest.mark.parametrize(("times", "answer"), [(1, "absent"), (2, "present")])
def test_a_small_update_that_is_made_twice_is_found(judge, shifted, times, answer):
    outcome = judge(f"""
        def backend(graph, _):
            def run(*inputs):
                shifted and torch.rand(1)
                return [graph(*inputs) for _ in range({times})][0]
            shifted = {shifted} and not torch._inductor.config.fallback_random
            return run
        def update(weight, gradient):
            weight.sub_(torch.dropout(gradient, 0.5, {shifted}), alpha=2e-6)
        torch.compile(update, backend=backend)(torch.randn(256), torch.randn(256))
    """)
    assert outcome.answer.value == answer, outcome.reason
    assert times == 1 or "(its change)" in outcome.reason


@pytest.mark.parametrize(("factor", "answer"), [(1, "absent"), (1.2, "present")])
def test_a_few_half_precision_values_that_are_a_fifth_off_are_found(judge, factor, answer):
    outcome = judge(f"""
        x = torch.rand(2, dtype=torch.bfloat16).add(1).requires_grad_()
        backend = spoiling("exp", lambda y: y + ({factor} - 1) * (y - y.detach()))
        torch.compile(lambda x: x.exp() * 3, backend=backend)(x).sum().backward()
    """)
    assert outcome.answer.value == answer, outcome.reason


@FAULTY
@pytest.mark.parametrize("copier", ["copy.copy", "copy.deepcopy"])
def test_a_copy_of_a_compiled_module_is_compared(judge, copier, factor, answer):
    outcome = judge(
        SECOND_GRAPH.format(factor)
        + f"""
import copy
fast = torch.compile(torch.nn.Tanh(), backend=second)
fast(torch.ones(2))
{copier}(fast)(torch.ones(2, 2))
"""
    )
    assert (outcome.answer.value, outcome.compared.calls) == (answer, 2), outcome.reason


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ("torch._dynamo.optimize('eager')(torch.nn.Tanh())(x)", "torch._dynamo.optimize"),
        ("torch._inductor.compile(product, [x])", "torch._inductor.compile"),
        (
            "torch._inductor.standalone_compile(product, [x])",
            "standalone_compile",
        ),
        ("functorch.compile.aot_function(torch.sin, functorch.compile.nop)(x)", "aot_function"),
        ("torch.compile(lambda x: x + 1, fullgraph=True).aot_compile(((x,), {}))", "aot_compile"),
    ],
)
def test_code_that_is_compiled_in_another_way_is_named(judge, use, name):
    outcome = judge(f"""
        import functorch.compile, torch._dynamo, torch._inductor
        from torch.fx.experimental.proxy_tensor import make_fx
        x = torch.ones(8, 8)
        product = make_fx(lambda x: (x @ x,))(x)
        {WARM.strip()}
        try:
            {use}
        except Exception:
            pass
    """)
    assert outcome.state is State.UNPROVEN and f"{name} (" in outcome.reason, outcome.reason


@pytest.mark.parametrize(
    ("launch", "answer"),
    [
        ("subprocess.run([sys.executable, *child], env={'PYTHONPATH': '.'})", "present"),
        ("subprocess.run([sys.executable, '-I', *child])", "untestable"),
    ],
    ids=["own path", "isolated"],
)
@pytest.mark.long
def test_a_child_with_an_environment_of_its_own_is_compared_or_named(judge, launch, answer):
    outcome = judge(f"""
        import subprocess
        child = __file__, "child"
        torch.compile(torch.sin, backend=scaling(len(sys.argv)))(torch.ones(2))
        if len(sys.argv) == 1:
            {launch}
    """)
    assert outcome.answer.value == answer and "child" in outcome.reason, outcome.reason


@FAULTY
def test_a_back_end_that_a_stance_forces_is_counted(judge, factor, answer):
    outcome = judge(f"""
        with torch.compiler.set_stance(force_backend=scaling({factor})):
            torch.compile(lambda x: x + 1)(torch.ones(2))
    """)
    assert (outcome.answer.value, outcome.compared.graphs) == (answer, 1), outcome.reason


def test_a_default_back_end_is_counted(judge):
    outcome = judge("""
        choose = getattr(torch.compiler, "set_default_backend", None)
        choose and choose("aot_eager")
        torch.compile(lambda x: x @ x)(torch.ones(8, 8))
    """)
    assert (outcome.state, outcome.compared.graphs) == (State.PASSES, 1), outcome.reason


def test_eagers_stand_ins_pass_for_the_real_things(judge):
    outcome = judge("""
        import copy, io
        from torch._dynamo.eval_frame import OptimizedModule
        net, x = torch.nn.Sequential(torch.nn.Linear(2, 2)), torch.ones(2)
        fast = torch.compile(net, backend="eager")
        assert type(fast) is OptimizedModule and list(fast.state_dict())[0] == "_orig_mod.0.weight"
        fast.eval()(x)
        assert not net.training

        program = torch.export.export(net, (x,))
        module = program.module()
        assert isinstance(program, torch.export.ExportedProgram)
        assert isinstance(module, torch.fx.GraphModule) and "linear" in str(module.graph)
        assert list(module.state_dict()) == list(net.state_dict())
        module(x)
    """)
    assert (outcome.state, outcome.notes) == (State.PASSES, ()), outcome.reason


@pytest.mark.parametrize("shapes", ["None", "[{0: torch.export.Dim('rows', max=4)}]"])
@pytest.mark.parametrize("caught", ["Exception", "KeyError"], ids=["caught", "uncaught"])
def test_an_exports_own_guard_is_no_bug(judge, shapes, caught):
    outcome = judge(f"""
        import contextlib
        program = torch.export.export(torch.nn.Tanh(), (torch.ones(2, 3),), dynamic_shapes={shapes})
        module = program.module()
        module(torch.ones(2, 3))
        with contextlib.suppress({caught}):
            module(torch.ones(5, 3))
    """)
    assert outcome.state is State.PASSES, outcome.reason
    assert any("not such as the model was exported for" in note for note in outcome.notes)


def test_an_exported_graph_that_the_program_edits_is_not_held_against_the_exporter(judge):
    outcome = judge("""
        module = torch.export.export(torch.nn.Tanh(), (torch.ones(2),)).module()
        for node in module.graph.find_nodes(op="call_function", target=torch.ops.aten.tanh.default):
            node.target = torch.ops.aten.cos.default
        module.recompile()
        module(torch.ones(2))
    """)
    assert outcome.state is State.UNPROVEN and "edited" in outcome.reason, outcome.reason


STEEPER = 'spoiling("tanh", lambda y: y + ({} - 1) * (y - y.detach()))'


@FAULTY
def test_a_gradient_that_flows_on_into_eager_layers_is_compared(judge, factor, answer):
    outcome = judge(f"""
        layers = torch.nn.Sequential(*(torch.nn.Linear(4, 4) for _ in range(2)))
        loss = torch.compile(lambda y: y.tanh().sum(), backend={STEEPER.format(factor)})
        loss(layers(torch.randn(3, 4))).backward()
    """)
    assert outcome.answer.value == answer, outcome.reason


@FAULTY
def test_each_layer_that_is_compiled_apart_has_its_own_gradients(judge, factor, answer):
    outcome = judge(f"""
        class Layer(torch.nn.Linear):
            def forward(self, x):
                return x @ self.weight.tanh()
        first = torch.compile(Layer(4, 4), backend={STEEPER.format(factor)})
        torch.compile(Layer(4, 4), backend="eager")(first(torch.randn(3, 4))).sum().backward()
    """)
    assert outcome.answer.value == answer, outcome.reason


@pytest.mark.parametrize(("skipped", "answer"), [(False, "absent"), (True, "present")])
@pytest.mark.parametrize("caller", ["fast(x)", "ThreadPoolExecutor(1).submit(fast, x).result()"])
def test_what_a_hook_keeps_is_compared_on_any_one_thread(judge, caller, skipped, answer):
    outcome = judge(f"""
        from concurrent.futures import ThreadPoolExecutor
        kept, net, x = [], torch.nn.Sequential(torch.nn.Tanh()), torch.ones(2)
        def keep(module, inputs, output):
            if not ({skipped} and torch.compiler.is_compiling()):
                kept.append(output)
        net[0].register_forward_hook(keep)
        fast = torch.compile(net, backend="eager")
        {caller}
    """)
    assert outcome.answer.value == answer, outcome.reason


@FAULTY
def test_a_later_call_behind_dropout_is_replayed_while_that_is_cheap(judge, factor, answer):
    outcome = judge(f"""
        def backend(graph, _):
            def run(*inputs):
                shifted and torch.rand(1)
                return [y * ({factor} if inputs[0][0] == 6 else 1) for y in graph(*inputs)]
            shifted = not torch._inductor.config.fallback_random
            return run
        step = torch.compile(lambda x: torch.dropout(x, 0.5, True), backend=backend)
        for number in range(1, 8):
            step(torch.full((64,), float(number)))
    """)
    assert outcome.answer.value == answer, outcome.reason


def test_a_child_that_dies_in_a_later_call_is_not_overlooked(judge):
    outcome = judge("""
        dying = faulty(lambda y, x: os._exit(3) if x[0] == 2 else y)
        if not (child := os.fork()):
            step = torch.compile(lambda x: x + 1, backend=dying)
            for number in range(3):
                step(torch.full((2,), float(number)))
            os._exit(0)
        os.waitpid(child, 0)
    """)
    assert outcome.state is State.UNPROVEN and "never ended" in outcome.reason, outcome.reason


def test_graphs_that_torch_names_otherwise_give_no_verdict(judge):
    outcome = judge("""
        import torch._dynamo.output_graph as graphs
        name = graphs.unique_id
        graphs.unique_id = lambda stem, **how: name(stem.replace("compiled_fn", "graph"), **how)
        torch.compile(torch.cos, backend="eager")(torch.ones(2))
    """)
    assert outcome.state is State.VOID and "__compiled_fn" in outcome.reason, outcome.reason


RENAMING = """
import importlib, operator, os, pathlib

def rename():
    chosen = pathlib.Path(__file__).with_name("hook")
    if chosen.exists():
        module, *path, name = chosen.read_text().split()
        owner = importlib.import_module(module)
        owner = operator.attrgetter(*path)(owner) if path else owner
        setattr(owner, f"{name}_renamed", getattr(owner, name))
        delattr(owner, name)

os.register_at_fork(after_in_child=rename)
"""


@pytest.fixture(scope="module")
def renaming(tmp_path_factory):
    """A pool whose children lack the name that the file `hook` gives, and that file."""
    folder = tmp_path_factory.mktemp("renaming")
    (folder / "sitecustomize.py").write_text(RENAMING)
    with Pool(env={"PYTHONPATH": str(folder)}, warm_up=False) as pool:
        assert pool.machine
        yield pool, folder / "hook"


@pytest.mark.parametrize(("module", "hook"), [(m, h) for m, hooks in HOOKS.items() for h in hooks])
def test_a_hook_that_torch_renames_is_named_and_never_blamed_on_it(
    renaming, tmp_path, module, hook
):
    pool, file = renaming
    file.write_text(f"{module} {' '.join(hook.rsplit('.', 1))}")
    outcome = pool.judge(script(tmp_path, f"import torch\n{WARM}"))
    assert outcome.state is State.VOID and f"{module}.{hook}" in outcome.reason, outcome.reason


def answer_to(judge, source, is_faulty):
    outcome = judge(f"FAULTY = {is_faulty}\n" + textwrap.dedent(source))
    return outcome.answer.value, outcome.reason


UNSEEN_BY_VALUES = {
    "output of call 1": """
        def reusing(graph, _):
            memory = torch.empty(3)
            return lambda x: [memory.copy_(graph(x)[0])[:] if FAULTY else graph(x)[0]]
        step = torch.compile(lambda x: x + 1, backend=reusing)
        kept = [step(torch.full((3,), float(number))) for number in range(2)]
    """,
    "requires_grad": """
        lose = faulty(lambda out, x: out.detach() if FAULTY else out)
        torch.compile(lambda x: x * 2, backend=lose)(torch.ones(3, requires_grad=True))
    """,
    "a tuple": """
        def pair(x):
            return [x + 1, x] if FAULTY and torch.compiler.is_compiling() else (x + 1, x)
        torch.compile(pair, backend="eager")(torch.ones(3))
    """,
    "LAST": """
        def remember(x):
            global LAST
            if not (FAULTY and torch.compiler.is_compiling()):
                LAST = x * 2
            return x + 1
        torch.compile(remember, backend="eager")(torch.ones(3))
    """,
    "momentum_buffer": """
        weight = torch.nn.Parameter(torch.ones(4))
        weight.grad = torch.ones(4)
        optimizer = torch.optim.SGD([weight], lr=0.1, momentum=0.9)
        optimizer.step()
        def decay():
            factor = 5 if FAULTY and torch.compiler.is_compiling() else 0.5
            optimizer.state[weight]["momentum_buffer"].mul_(factor)
        torch.compile(decay, backend="eager")()
    """,
}


@pytest.mark.parametrize("named", UNSEEN_BY_VALUES)
def test_a_fault_that_leaves_the_returned_numbers_right_is_found(judge, named):
    answer, reason = answer_to(judge, UNSEEN_BY_VALUES[named], is_faulty=True)
    assert answer == "present" and named in reason
    assert answer_to(judge, UNSEEN_BY_VALUES[named], is_faulty=False)[0] == "absent"


@pytest.mark.parametrize("count", ["0", "torch.zeros(3)"])
def test_state_that_threads_share_is_not_taken_on_trust(judge, count):
    source = f"""
        class Counting(torch.nn.Module):
            def forward(self, x, counts):
                if counts and not (FAULTY and torch.compiler.is_compiling()):
                    self.count += 1
                return x * 2
        module = Counting()
        module.count = {count}
        step = torch.compile(module, backend="eager")
        step(torch.ones(3), False)
        thread = threading.Thread(target=step, args=(torch.ones(3), True))
        thread.start()
        thread.join()
    """
    assert answer_to(judge, source, is_faulty=False)[0] == "absent"
    assert answer_to(judge, source, is_faulty=True)[0] != "absent"


@FAULTY
def test_a_back_end_may_count_its_graphs_within_the_functions_reach(judge, factor, answer):
    outcome = judge(f"""
        class Trainer:
            graphs = 0
            def __init__(self):
                self.graphs, self.step = 0, torch.compile(self.plain, backend=self.counting)
            def counting(self, graph, inputs):
                self.graphs += 1
                return scaling({factor})(graph, inputs)
            def plain(self, x):
                return x + 1
        trainer = Trainer()
        trainer.step(torch.ones(3)), trainer.step(torch.ones(3))
    """)
    assert outcome.answer.value == answer, outcome.reason
    assert any("self.graphs" in note for note in outcome.notes)


def test_one_element_of_a_large_weight_that_eager_leaves_alone_is_still_compared(judge):
    outcome = judge("""
        def scribble(out, weight):
            weight.data[123_457] += 1
            return out
        weight = torch.randn(2**18)
        torch.compile(lambda w: w[:2] + 1, backend=faulty(scribble))(weight)
    """)
    assert outcome.state is State.BUG and outcome.failure.index == (123_457,)


@FAULTY
def test_calls_past_the_limit_of_bytes_are_compared_by_a_sample(judge, factor, answer):
    outcome = judge(f"""
        import itertools, relapse.observe.sampling
        relapse.observe.sampling._MOST_BYTES = 3 * 2**20
        calls = itertools.count(1)
        late = faulty(lambda out, x: out * ({factor} if next(calls) == 4 else 1))
        step = torch.compile(lambda x: x + 1, backend=late)
        for _ in range(4):
            step(torch.randn(2**19))
    """)
    assert (outcome.answer.value, outcome.compared.calls) == (answer, 4), outcome.reason
