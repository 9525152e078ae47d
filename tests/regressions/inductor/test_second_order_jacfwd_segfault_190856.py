from relapse import Raises, Releases, Signal, regression

# On 2.16.0 it fails again, before Inductor is reached. That may well be another bug.
test_hessian = regression(
    issue=190856,
    layer="inductor",
    fails={
        "2.8.0": Signal("SIGSEGV"),
        "2.16.0": Raises(
            "RuntimeError", r"InferenceMode::is_enabled\(\).*INTERNAL ASSERT", inside="_make_dual"
        ),
    },
    broken=(Releases(fixed_in="2.14.0"), Releases(since="2.16.0")),
    slow=True,
    controls={"first_order": {"twice": False}},
)
