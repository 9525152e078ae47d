from relapse import CudaRange, EagerBroken, Raises, Releases, regression

test_sum_as_loss = regression(
    issue=183017,
    fix=183658,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("UncapturedHigherOrderOpError", r"same metadata.*stride: \(0, 0\)"),
    broken=Releases(fixed_in="2.13.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    eager_broken=EagerBroken("while_loop has no gradient", Releases(fixed_in="2.9.0")),
    slow=True,
    controls={"sum_of_squares": {"square": True}},
)
