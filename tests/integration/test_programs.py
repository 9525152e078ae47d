"""Each way of running a program, with a fault and without."""

import json
import textwrap

import pytest

from support.programs import PLANTED

nbformat = pytest.importorskip("nbformat")
FAULTY = pytest.mark.parametrize("factor", [1, 2], ids=["healthy", "faulty"])
HEALTHY_IS_LONG = pytest.mark.parametrize(
    "factor", [pytest.param(1, marks=pytest.mark.long), 2], ids=["healthy", "faulty"]
)


@pytest.fixture
def write(tmp_path):
    def write(name, source):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(PLANTED + textwrap.dedent(source))
        return name

    return write


@pytest.fixture
def expect(relapse):
    def expect(factor, words, *arguments):
        done = relapse("check", "--json", *arguments)
        assert done.returncode == (factor != 1), done.stdout + done.stderr
        found = json.loads(done.stdout)
        assert found["compared"]["calls"] > 0
        assert factor == 1 or words in found["reason"]
        return found

    return expect


@pytest.fixture
def expect_of_a_fork(judge):
    """For a plain script, to which the command and a new interpreter would add only time."""

    def expect(factor, words, source):
        outcome = judge(source)
        assert outcome.answer.value == ("absent" if factor == 1 else "present"), outcome.reason
        assert outcome.compared.calls > 0 and (factor == 1 or words in outcome.reason)

    return expect


@FAULTY
@pytest.mark.long
def test_a_module_of_a_package(write, expect, factor):
    write("shop/__init__.py", "")
    write("shop/layers.py", "def double(x):\n    return x * 2")
    write(
        "shop/train.py",
        """
        from .layers import double
        torch.compile(double, backend=scaling(int(sys.argv[2])))(torch.ones(2))
        """,
    )
    found = expect(factor, "call 1 of double", "-m", "shop.train", "--", "--factor", factor)
    assert factor == 1 or found["failure"]["operator"]["frame"][0].endswith("shop/layers.py")


@HEALTHY_IS_LONG
def test_a_test_suite(write, expect, factor):
    write(
        "tests/test_model.py",
        f"""
        def test_fine():
            torch.compile(torch.cos, backend="eager")(torch.ones(2))
        def test_fails_either_way():
            assert False
        def test_suspect():
            assert torch.compile(torch.sin, backend=scaling({factor}))(torch.ones(2)).all()
        """,
    )
    expect(factor, "in tests/test_model.py::test_suspect", "-m", "pytest", "--", "tests/")


@FAULTY
@pytest.mark.long
def test_a_notebook_with_magics(tmp_path, expect, factor):
    cells = [
        nbformat.v4.new_markdown_cell("# Été"),
        nbformat.v4.new_code_cell(
            f"%pip install nothing\n%matplotlib inline\n%env FACTOR={factor}\n!true"
        ),
        nbformat.v4.new_code_cell(PLANTED),
        nbformat.v4.new_code_cell(
            "%%time\nbackend = scaling(int(os.environ['FACTOR']))\n"
            "torch.compile(torch.sin, backend=backend)(torch.ones(2))"
        ),
    ]
    text = nbformat.writes(nbformat.v4.new_notebook(cells=cells))
    (tmp_path / "mon été.ipynb").write_text(text, encoding="utf-8-sig", newline="\r\n")
    found = expect(factor, "in cell 4", "mon été.ipynb")
    assert "cell 2 installs packages, and that was left out" in found["notes"]


@FAULTY
def test_threads_that_take_their_work_in_any_order(expect_of_a_fork, factor):
    job = f"""
        import random, time
        from concurrent.futures import ThreadPoolExecutor
        fast = torch.compile(lambda x: x + 1, backend=scaling({factor}))
        def serve(size):
            time.sleep(random.SystemRandom().random() / 20)
            return fast(torch.full((2,), size))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(serve, map(float, range(8))))
    """
    expect_of_a_fork(factor, "of <lambda>", job)


@FAULTY
@pytest.mark.long
def test_processes_from_spawn(write, expect, factor):
    job = write(
        "spawn.py",
        f"""
        def work(rank):
            torch.compile(torch.sin, backend=scaling({factor} if rank else 1))(torch.ones(2))
        if __name__ == "__main__":
            torch.multiprocessing.spawn(work, nprocs=2)
        """,
    )
    expect(factor, "in rank 1", job)


@HEALTHY_IS_LONG
def test_data_parallel_training_under_torchrun(write, expect, factor):
    job = write(
        "ddp.py",
        f"""
        import torch.distributed as dist
        dist.init_process_group("gloo")
        torch.manual_seed(dist.get_rank())
        class Net(torch.nn.ModuleList):
            def forward(self, x):
                return self[1](self[0](x).tanh()).relu()
        net = Net([torch.nn.Linear(600, 600), torch.nn.Linear(600, 600)])
        backend = spoiling("tanh", steeper) if dist.get_rank() and {factor} != 1 else "aot_eager"
        parallel = torch.nn.parallel.DistributedDataParallel(net, bucket_cap_mb=1)
        fast = torch.compile(parallel, backend=backend)
        for _ in range(99_999):
            fast(torch.tensor(list(os.urandom(1200))).view(2, 600) / 255).sum().backward()
        """,
    )
    launch = (
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    )
    expect(factor, "in rank 1", "--calls=2", "-m", "torch.distributed.run", "--", *launch, job)


EXPORTED = """
    class Scale(torch.nn.Module):
        def forward(self, x):
            return x * ({} if torch.compiler.is_exporting() else 1)
    exported = torch.export.export(Scale(), (torch.ones(2),))
"""


@FAULTY
def test_an_exported_model_that_is_saved_and_never_run(expect_of_a_fork, tmp_path, factor):
    save = f"    torch.export.save(exported, {str(tmp_path / 'scale.pt2')!r})"
    expect_of_a_fork(factor, "exported Scale", EXPORTED.format(factor) + save)


@FAULTY
def test_an_aotinductor_package(expect_of_a_fork, tmp_path, factor):
    run = f"""
    path = {str(tmp_path / "scale.pt2")!r}
    path = torch._inductor.aoti_compile_and_package(exported, package_path=path)
    torch._inductor.aoti_load_package(path)(torch.ones(2))
    """
    expect_of_a_fork(factor, "packaged Scale", EXPORTED.format(factor) + run)


@pytest.mark.long
def test_a_package_that_is_given_another_shape_is_not_blamed(judge):
    outcome = judge("""
        exported = torch.export.export(torch.nn.Tanh(), (torch.ones(2),))
        package = torch._inductor.aoti_compile_and_package(exported)
        torch._inductor.aoti_load_package(package)(torch.ones(3))
    """)
    assert outcome.answer.value == "untestable" and "not exported for" in outcome.reason


@pytest.mark.parametrize(
    ("body", "answer"), [("x if x.sum() > 0 else -x", "present"), ("x.missing()", "untestable")]
)
def test_an_export_that_fails_is_the_exporters_fault_only_if_the_module_runs(judge, body, answer):
    outcome = judge(f"""
        class Net(torch.nn.Module):
            def forward(self, x):
                return {body}
        torch.export.export(Net(), (torch.ones(2),))
    """)
    assert outcome.answer.value == answer


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["-m", "no.such_module"], 128, "There is no module named no.such_module"),
        (["julia.ipynb"], 128, "is a notebook in julia, not Python"),
        (["cut.ipynb"], 128, "is not a notebook"),
        (["-m", "this"], 125, "it compiled nothing"),
        ([], 128, "Name a TARGET"),
    ],
)
def test_what_cannot_be_judged_is_told_why(relapse, tmp_path, arguments, status, said):
    kernel = {"kernelspec": {"name": "julia", "display_name": "Julia", "language": "julia"}}
    nbformat.write(nbformat.v4.new_notebook(metadata=kernel), tmp_path / "julia.ipynb")
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    done = relapse("check", *arguments)
    assert (done.returncode, said in done.stdout + done.stderr) == (status, True), done.stderr


def test_a_process_that_nobody_joins_is_awaited_and_idle_workers_are_not(expect_of_a_fork):
    job = """
        import multiprocessing, time
        from concurrent.futures import ProcessPoolExecutor
        forking = multiprocessing.get_context("fork")
        manager, executor = forking.Manager(), ProcessPoolExecutor(1, forking)
        executor.submit(int).result()
        def work():
            time.sleep(1)
            torch.compile(torch.sin, backend=scaling(2))(torch.ones(2))
        forking.Process(target=work).start()
    """
    expect_of_a_fork(2, "call 1 of", job)


def test_a_compiled_function_leads_back_to_the_uncompiled_one(expect_of_a_fork):
    job = """
        def double(x):
            return x * 2
        fast = torch.compile(double, backend="eager")
        fast(torch.ones(2))
        assert fast.__wrapped__ is double
    """
    expect_of_a_fork(1, "", job)
