import pytest

from relapse import Needs, Raises
from relapse.model.failure import Failure
from relapse.model.machine import Gpu, Machine


def raised(message, where="f", wrappers=()):
    return Failure("exception", "RuntimeError", message, where, wrappers)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (raised("<weakref at 0x7f3a9c001e40>"), raised("<weakref at 0x55d0aabbccdd>")),
        (raised("cannot open /tmp/ab_c/k1.so"), raised("cannot open /var/tmp/x/y/k2.so")),
        (raised("buf3 has size (4, 8)"), raised("buf12 has size (2,)")),
        (raised("a must be 2D", wrappers=("InductorError",)), raised("a must be 2D", where="g")),
    ],
)
def test_what_is_incidental_does_not_make_another_bug(one, other):
    assert one.identity == other.identity


def test_other_words_do_and_so_does_another_function_where_there_are_none():
    assert raised("a must be 2D").identity != raised("b is not contiguous").identity
    assert raised("", where="indexer").identity != raised("", where="codegen").identity


def test_a_signature_sees_through_wrappers_and_no_further():
    failure = raised("a must be 2D", wrappers=("InductorError",))
    assert Raises("InductorError", "2D").matches(failure)
    assert Raises("RuntimeError", inside="f").matches(failure)
    assert not Raises("RuntimeError", "3D").matches(failure)
    assert not Raises("RuntimeError", inside="g").matches(failure)
    assert not Raises("KeyError").matches(failure)


@pytest.mark.parametrize(
    ("needs", "device", "reason"),
    [
        (Needs(torch="2.14"), "cpu", "needs torch 2.14"),
        (Needs(triton=True), "cpu", "needs Triton"),
        (Needs(cpu="AVX512"), "cpu", "needs a CPU with AVX512"),
        (Needs(capability="8.0"), "cuda", "needs compute capability 8.0; T4 has 7.5"),
        (Needs(sms=68, because="templates"), "cuda", "needs 68 SMs; T4 has 40 (templates)"),
        (Needs(gpu_memory_gb=20), "cuda", "needs 20 GB on the GPU"),
    ],
)
def test_an_unmet_need_is_named(needs, device, reason):
    small = Machine(torch="2.13.0", cpu="AVX2", gpu=Gpu("T4", "7.5", 40, 15))
    large = Machine(
        torch="2.14.0.dev20260701", triton="3.7", cpu="AVX512", gpu=Gpu("B200", "10.0", 148, 180)
    )
    assert needs.unmet(small, device).startswith(reason)
    assert needs.unmet(large, device) is None
