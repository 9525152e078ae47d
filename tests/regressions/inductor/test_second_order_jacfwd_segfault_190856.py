from relapse import EagerBroken, Releases, Signal, regression

test_zeros_alone = regression(
    issue=190856,
    layer="inductor",
    function="zeros_alone",
    fails=Signal("SIGSEGV"),
    broken=Releases(fixed_in="2.14.0"),
    controls={"with_storage": {"storage": True}},
)

test_hessian = test_zeros_alone.but(
    function="run",
    eager_broken=EagerBroken(
        "fake tensors cannot trace this derivative, which is another bug", Releases(since="2.16.0")
    ),
    slow=True,
    controls={"first_order": {"twice": False}},
)
