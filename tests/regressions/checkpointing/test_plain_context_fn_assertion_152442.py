from relapse import Raises, Releases, regression

test_null_contexts = regression(
    issue=152442,
    layer="aotautograd",
    devices=("cpu", "cuda"),
    fails=Raises("AssertionError", r"must generate a tuple of two `TorchDispatchMode`s"),
    broken=Releases(),
    controls={"no_context_fn": {"with_contexts": False}},
)
