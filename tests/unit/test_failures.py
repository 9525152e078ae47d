import pytest

from relapse import Needs, Raises
from relapse.model.errors import RelapseError
from relapse.model.failure import Failure
from relapse.model.machine import Gpu, Machine
from relapse.model.rejections import is_broken_program, rejects_alike
from relapse.observe.exceptions import describe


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
    assert one.is_same_bug(other)


@pytest.mark.parametrize("before", [0, 3990, 6000])
def test_the_error_of_a_cpp_compiler_survives_wherever_it_lies_in_a_long_message(before):
    said = f"{'.' * before}\na.h:3: error: no such function\n" + "note: a candidate\n" * 900
    failure = describe(type("CppCompileError", (Exception,), {})(said + "error: a later one"))
    assert failure.headline == "error: no such function" and len(failure.message) < 9000


def test_other_words_do_and_so_does_another_function_where_there_are_none():
    assert not raised("a must be 2D").is_same_bug(raised("b is not contiguous"))
    assert not raised("", where="indexer").is_same_bug(raised("", where="codegen"))


def wrong(role="output", **fields):
    return Failure("mismatch", "value", "any text at all", role, **fields)


def test_mismatches_are_told_apart_by_function_item_and_aspect_and_not_by_values():
    bug = wrong(function="f", item=("output", "[0]"), expected="1", actual="2")
    assert bug.is_same_bug(wrong(function="f", item=("output", "[0]"), expected="7", actual="nan"))
    assert not bug.is_same_bug(wrong(function="g", item=("output", "[0]")))
    assert not bug.is_same_bug(wrong(function="f", item=("output", "[1]")))
    assert not bug.is_same_bug(Failure("mismatch", "dtype", where="output"))
    assert bug.is_same_bug(wrong())  # as the first release stored it


def test_an_edit_may_rename_a_programs_parts_and_not_torchs():
    assert wrong("input", function="f").is_same_bug(wrong("state", function="g"), edited=True)
    assert not wrong("input").is_same_bug(wrong("gradient"), edited=True)
    here, there = (raised("a must be 2D", where, ("InductorError",)) for where in "fg")
    assert here.is_same_bug(there) and not here.is_same_bug(there, edited=True)


def error(text, *wrappers):
    name, _, message = text.partition(": ")
    return Failure("exception", name, message, "f", wrappers)


BAD_INDEX = error("IndexError: index out of range in self")
BAD_LABEL = error("RuntimeError: all elements of target should be between 0 and 1")


@pytest.mark.parametrize(
    ("eager", "compiled", "alike"),
    [
        (BAD_INDEX, error("RuntimeError: kernel, a.cpp:21, index out of bounds: 0 <= tmp2"), True),
        (BAD_INDEX, error("AcceleratorError: CUDA error: device-side assert triggered"), True),
        (BAD_LABEL, error("ValueError: target values must lie between 0 and 1"), True),
        (BAD_LABEL, error(f"Unsupported: Observed exception\nRuntimeError({BAD_LABEL})"), True),
        (BAD_INDEX, error("TypeError: object of type 'NoneType' has no len()"), False),
        (BAD_INDEX, error("IndexError: list index out of range"), False),
        (BAD_INDEX, error("IndexError: tuple index out of range", "InductorError"), False),
        (BAD_INDEX, error("RuntimeError: false INTERNAL ASSERT FAILED, index out of range"), False),
        (BAD_LABEL, error("AssertionError: ", "InductorError"), False),
        (BAD_LABEL, error("RuntimeError: buffer 3 was freed"), None),
        (BAD_LABEL, error("RuntimeError: kernel, a.cpp:21, index out of bounds: 0 <= tmp2"), None),
    ],
)
def test_only_a_rejection_of_the_same_input_agrees_with_eagers(eager, compiled, alike):
    assert rejects_alike(eager, compiled) is alike


@pytest.mark.parametrize(
    ("quoted", "alike"),
    [
        ("RuntimeError('expected scalar type torch.float16 but found torch.float32')", True),
        ("TypeError(\"object of type 'NoneType' has no len()\")", False),
        ("RuntimeError('Cannot call numel() on tensor with symbolic sizes/strides')", False),
    ],
)
def test_an_error_on_fake_tensors_is_judged_by_what_it_quotes(quoted, alike):
    eager = error("RuntimeError: expected scalar type Half but found Float")
    compiled = error(
        "FakeTensorObservedException: Dynamo failed to run FX node with fake tensors: "
        f"call_function <built-in function matmul>(*(FakeTensor(...),), **{{}}): got {quoted}",
        "TorchRuntimeError",
    )
    assert rejects_alike(eager, compiled) is alike


def test_a_missing_name_attribute_or_argument_is_no_rejection():
    assert is_broken_program(error("AttributeError: module 'torch' has no attribute 'new'"))
    assert is_broken_program(error("TypeError: sum() got an unexpected keyword argument 'new'"))
    assert not is_broken_program(error("TypeError: expected a floating-point tensor"))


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


@pytest.mark.parametrize(
    ("wanted", "inside", "outside"),
    [
        (">=3.12", "3.12.0rc1", "3.9.18"),
        (">=3.11, <3.14", "3.13.9", "3.14.0"),
        ("<=3.12", "3.12.4", "3.13.0"),
        (">3.12", "3.13.0", "3.12.4"),
        ("==3.12.*", "3.12.4", "3.11.4"),
        ("!=3.13.8", "3.13.9", "3.13.8"),
    ],
)
def test_a_case_is_skipped_on_a_python_outside_its_range(wanted, inside, outside):
    def unmet(python):
        return Needs(python=wanted).unmet(Machine(torch="2.13.0", python=python), "cpu")

    assert unmet(inside) is None
    assert unmet(outside) == f"needs Python {wanted}, and this is {outside}"


@pytest.mark.parametrize("wanted", ["3.12", 3.12, "~=3.12", ">=3.11 <3.14"])
def test_what_is_no_range_of_pythons_is_refused(wanted):
    with pytest.raises(RelapseError, match="no range of Pythons"):
        Needs(python=wanted)
