from relapse import Control, CudaRange, Raises, Releases, regression

UNSUPPORTED = r"(?i)^(?=.*complex)(?=.*(unsupported|not support|not implemented))"

test_default_mode = regression(
    issue=185396,
    fix=185501,
    layer="inductor",
    devices="cuda",
    fails=Raises("KeyError", "^'complex64'$", inside="_type_of", during="heads"),
    accepts=[
        Raises(kind, UNSUPPORTED)
        for kind in ("InductorError", "Unsupported", "NotImplementedError", "RuntimeError")
    ],
    broken=Releases(fixed_in="2.14.1", seen_on=("2.13.0.dev20260521",)),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "not_swapped": {"swap": False},
        "real_output": Control(
            {"as_complex": False}, workaround="Take the complex view outside the compiled function."
        ),
    },
)

test_max_autotune = test_default_mode.but(
    arguments={"mode": "max-autotune"}, controls={"real_output": {"as_complex": False}}
)
