"""The emulated GPU. These tests need a CUDA wheel: this interpreter's, or that of CUDA_PYTHON."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

from relapse.judge.options import Options
from relapse.judge.pool import Pool
from relapse.model.errors import RelapseError
from relapse.model.machine import Build, emulating
from relapse.model.outcome import Answer, State
from support.programs import script

PYTHON = Path(os.environ.get("CUDA_PYTHON", sys.executable))
HEADER = """
import torch, triton, triton.language as tl
import torch.nn.functional as F
from triton.language.extra import libdevice
torch.set_default_device("cuda")
"""


@pytest.fixture(scope="module")
def emulated():
    with Pool(Build(PYTHON), emulating({})) as pool:
        try:
            assert pool.machine.is_emulated
        except RelapseError as error:
            if "needs a CUDA build" not in str(error):
                raise
            pytest.skip(str(error))
        yield pool


@pytest.fixture
def judge(emulated, tmp_path):
    def judge(source, **options):
        program = script(tmp_path, HEADER + textwrap.dedent(source))
        return emulated.judge(program, Options(**options))

    return judge


def assert_absent(outcome):
    assert outcome.answer is Answer.ABSENT, f"{outcome.reason}\n{outcome.trace.output}"


FUNCTIONS = {
    "mathematics": """[
        f(x.abs() / 9 + 0.1)
        for f in (torch.acos, torch.asinh, torch.erfinv, torch.expm1, torch.lgamma, torch.log1p,
                  torch.rsqrt, torch.tan, torch.sigmoid, torch.special.erfcx, torch.i0)]""",
    "rounding": "x.round(), x.floor(), x.sign(), x.fmod(0.7), x.abs().pow(i / 4), torch.frexp(x)",
    "integers": "i // -3, i % -3, i >> 1, i << 2, i ^ 5, i.byte() // 3, i.byte() > 9",
    "casts": """x.half() * 3, x.bfloat16() + 1, (x * 1e10).int(), i.bool(), x.double().exp(),
        x.to(torch.float8_e4m3fn).float(), x.view(torch.int32)""",
    "reductions": "x.sum(), x.var(0), x.argmax(1), x.amin(0), (i > 0).any(1), x.logsumexp(1)",
    "scans": "x.cumsum(1), x.logcumsumexp(0), x.cummax(1), i.sort(dim=1, stable=True)",
    "indexing": """x[i[0]], x.gather(1, i.abs()), x.index_add(1, i[0].abs(), x), F.pad(x, (2, 3)),
        torch.cat([x, x.flip(0)]), torch.bucketize(x, torch.arange(3.0))""",
}


@pytest.mark.parametrize("kind", FUNCTIONS)
def test_inductors_kernels_agree_with_eager(judge, kind):
    assert_absent(
        judge(f"""
        x, i = torch.randn(9, 37), torch.randint(-8, 8, (9, 37))
        torch.compile(lambda x, i: ({FUNCTIONS[kind]}), fullgraph=True)(x, i)
        """)
    )


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_training_step_agrees_with_eager(judge, dtype):
    assert_absent(
        judge(f"""
        nn = torch.nn
        stem = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2))
        norm, out = nn.LayerNorm(16), nn.Linear(16, 5)

        def loss(x, labels):
            with torch.autocast("cuda", torch.bfloat16, enabled={dtype == "bfloat16"}):
                q = norm(stem(x).flatten(2).mT)[:, None].contiguous()
                mixed = F.scaled_dot_product_attention(q, q, q, is_causal=True)
                return F.cross_entropy(out(F.dropout(mixed, 0.1).mean((1, 2))), labels)

        torch.compile(loss)(torch.randn(4, 3, 10, 10), torch.tensor([0, 1, 4, 2])).backward()
        """)
    )


def test_the_cpu_stands_in_for_cudas_operators(judge):
    outcome = judge("""
        def both(f, *inputs):
            results = []
            for device in ("cuda", "cpu"):
                own = [x.to(device).requires_grad_() for x in inputs]
                y = f(*own)
                results.append([y, *torch.autograd.grad(y.square().sum(), own)])
            torch.testing.assert_close(*results, check_device=False, atol=1e-4, rtol=1e-4)

        q, k, v = (torch.randn(2, 2, 8, 16) for _ in "qkv")
        both(lambda *x: F.scaled_dot_product_attention(*x, is_causal=True), q, k, v)
        both(F.scaled_dot_product_attention, q, k, v, torch.randn(2, 2, 8, 8))
        both(lambda x, w: F.batch_norm(x, None, None, w, w, True).sin(), q, torch.randn(2))
        both(lambda x, grid: F.grid_sample(x, grid[..., :2].tanh(), align_corners=True), q, k)
        for dtype in (torch.float32, torch.float16):  # the backward pass has the forward's mask
            eye = torch.eye(16, dtype=dtype).expand(2, 2, 16, 16).clone().requires_grad_()
            weights = F.scaled_dot_product_attention(eye.detach(), eye.detach(), eye, dropout_p=0.5)
            weights.backward(eye.detach())
            assert 0.3 < (weights == 0).float().mean() < 0.7 and eye.grad.equal(weights.mT)
        torch.softmax(eye, 0, torch.float32).square().sum().backward()
        torch.manual_seed(3); first = torch.rand(5); second = torch.rand(5); torch.manual_seed(3)
        assert torch.equal(first, torch.rand(5)) and not torch.equal(first, second)
        assert torch.nonzero(torch.tensor([0, 2, 0, 1])).tolist() == [[1], [3]]
        torch.compile(torch.sin)(q)
        print("reached the end")
    """)
    assert_absent(outcome)
    assert "reached the end" in outcome.trace.output


def test_programs_that_branch_loop_and_return_early_each_go_their_own_way(judge):
    outcome = judge("""
        @triton.jit
        def collatz(out, total):
            n = tl.program_id(0)
            if n == 0:
                return
            steps = 0
            for i in range(n):
                tl.atomic_add(total, i)
            while n != 1:
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                steps += 1
            tl.store(out + tl.program_id(0), steps)

        def f(out, total):
            collatz[(8,)](out, total)

        out, total = torch.full((8,), -1, dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
        torch.compile(f)(out, total)
        print(out.tolist(), total.item())
    """)
    assert_absent(outcome)
    assert "[-1, 0, 1, 7, 2, 5, 8, 16] 56" in outcome.trace.output


def test_programs_that_store_one_value_or_overwrite_their_own_do_not_race(judge):
    outcome = judge("""
        @triton.jit
        def mark(x):
            tl.store(x, 5.0)
            tl.store(x + 1 + tl.program_id(0), 0.0)
            tl.debug_barrier()
            tl.store(x + 1 + tl.program_id(0), tl.program_id(0))

        torch.compile(lambda x: mark[(7,)](x))(torch.ones(8))
    """)
    assert_absent(outcome)


def test_a_function_may_return_what_launching_a_kernel_returns(judge):
    outcome = judge("""
        @triton.jit
        def fill(x):
            tl.store(x, 2.0)

        torch.compile(lambda x: fill[(1,)](x))(torch.ones(1))
    """)
    assert_absent(outcome)


def test_unsigned_arithmetic_is_that_of_64_bits(judge):
    outcome = judge("""
        @triton.jit
        def unsigned(a, b, out):
            i = tl.arange(0, 4)
            x, y = tl.load(a + i).to(tl.uint64), tl.load(b + i).to(tl.uint64)
            tl.store(out + i, x // y)
            tl.store(out + 4 + i, x % y)
            tl.store(out + 8 + i, tl.umulhi(x, y))
            tl.store(out + 12 + i, tl.maximum(x, y) >> 3)

        a, b, out = [-1, -7, 5, 2**62], [3, -9, -2, 2**61 + 1], torch.zeros(16, dtype=torch.int64)
        unsigned[(1,)](torch.tensor(a), torch.tensor(b), out)
        pairs = [(x % 2**64, y % 2**64) for x, y in zip(a, b)]
        ways = int.__floordiv__, int.__mod__, lambda x, y: x * y >> 64, lambda x, y: max(x, y) >> 3
        print([n % 2**64 for n in out.tolist()] == [way(*pair) for way in ways for pair in pairs])
        torch.compile(torch.neg)(out)
    """)
    assert "True" in outcome.trace.output.split()


def test_a_program_that_times_its_compiled_function_still_gets_its_results(judge):
    outcome = judge("""
        from torch._inductor.runtime.benchmarking import benchmarker
        f, x = torch.compile(torch.sin), torch.randn(8)
        triton.testing.do_bench(lambda: f(x))
        benchmarker.benchmark_gpu(lambda: f(x + 1))
    """)
    assert_absent(outcome)


SPOILT_LOWERING = """
import torch._inductor.codegen.triton as codegen
codegen.TritonKernelOverrides.cos = staticmethod(lambda x: f"{}")
x = torch.randn(40, requires_grad=True)
torch.compile(torch.sin)(x).sum().backward()
"""


def test_a_wrong_kernel_in_the_backward_pass_is_present(judge):
    outcome = judge(SPOILT_LOWERING.replace("{}", "tl_math.sin({x})"))
    assert (outcome.answer, outcome.failure.kind) == (Answer.PRESENT, "mismatch")


def test_a_kernel_that_triton_cannot_compile_is_present(judge):
    outcome = judge(SPOILT_LOWERING.replace("{}", "tl.arange(0, 3) + {x}"))
    assert (outcome.answer, outcome.failure.name) == (Answer.PRESENT, "CompilationError")


def test_a_stray_pointer_faults_as_on_a_gpu_and_harms_no_other_memory(judge):
    stray = "(tl.store(in_ptr0 + x0 + 2**45, {x}), {x})[1]"
    outcome = judge(SPOILT_LOWERING.replace("{}", stray))
    assert outcome.answer is Answer.PRESENT
    assert "illegal memory access" in outcome.failure.message


UNEMULATED = {
    "4 GiB": "torch.compile(torch.sin)(torch.empty(2**31))",
    "CUDA graphs": "torch.compile(torch.sin, mode='reduce-overhead')(torch.randn(4))",
    "side stream": """
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.compile(torch.sin)(torch.ones(4))
    """,
    "subnormal": "torch.compile(torch.expm1)(torch.full((4,), 1e-40))",
    "quotient": "torch.compile(lambda x, y: (x / y).trunc())(torch.ones(4), torch.ones(4))",
    "CUDA C++": """
        torch.compile(torch.sin)(torch.ones(4))
        try:
            torch.cuda._sleep(10)
        except RuntimeError:
            pass
    """,
    "too large": """
        @triton.jit
        def idle(x):
            tl.store(x + tl.arange(0, 1024), tl.program_id(0))

        torch.compile(lambda x: idle[(2**30,)](x))(torch.ones(1024))
    """,
    "only one order": """
        @triton.jit
        def shift(x):
            tl.store(x + tl.program_id(0), tl.load(x + tl.program_id(0) + 1))

        @torch.compile
        def f(x):
            shift[(7,)](x)

        f(torch.arange(8.0))
    """,
    "overwrite": """
        @triton.jit
        def last_wins(x):
            tl.store(x, tl.program_id(0))

        torch.compile(lambda x: last_wins[(7,)](x))(torch.ones(1))
    """,
    "what others write": """
        @triton.jit
        def add_to_next(x):
            tl.atomic_add(x + tl.program_id(0) + 1, tl.load(x + tl.program_id(0)))

        torch.compile(lambda x: add_to_next[(7,)](x))(torch.ones(8))
    """,
    "might accept": """
        torch.compile(torch.sin)(torch.ones(4))
        try:
            torch.addmm(torch.ones(7), torch.ones(3, 7), torch.ones(7, 11), beta=0)
        except RuntimeError:
            pass
    """,
    "ZeroDivision": "torch.compile(lambda x: 6 // x)(torch.arange(4))",
    "flush": "torch.compile(torch.log)(torch.full((4,), 1e-40))",
    "special function": "torch.compile(torch.i0)(torch.full((4,), torch.inf))",
    "TF32": """
        @triton.jit
        def triton_square(x):
            block = x + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
            tl.store(block, tl.dot(tl.load(block), tl.load(block)))

        torch.compile(lambda x: triton_square[(1,)](x))(torch.ones(16, 16))
    """,
    "libdevice": """
        @triton.jit
        def rare(x):
            tl.store(x, libdevice.rhypot(tl.load(x), 2.0))

        torch.compile(lambda x: rare[(1,)](x))(torch.ones(1))
    """,
}


@pytest.mark.parametrize("why", UNEMULATED)
def test_what_cannot_be_emulated_is_neither_absent_nor_present(judge, why):
    outcome = judge(UNEMULATED[why])
    assert outcome.state in (State.SKIPPED, State.UNPROVEN), outcome.reason
    assert why in outcome.reason


def test_a_case_that_counts_runs_and_any_other_is_skipped(emulated, relapse):
    flags = "-m", "cuda", "--emulate-gpu", f"--python={PYTHON}"
    done = relapse("run", *flags, "--issue=196657", "--issue=195731")
    assert done.returncode == 0, done.stdout
    assert "needs a real GPU: it needs CUDA graphs" in done.stdout
    assert "The GPU was emulated" in done.stdout


def test_a_build_without_cuda_is_refused_with_the_reason(pool, relapse):
    if pool.machine.triton:
        pytest.skip("this torch has Triton")
    done = relapse("check", "185396", "--emulate-gpu")
    assert done.returncode == 128
    assert "needs a CUDA build of torch with its Triton" in done.stderr
