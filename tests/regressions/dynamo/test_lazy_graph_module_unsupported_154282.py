from relapse import Control, Raises, Releases, regression

test_lazy_module = regression(
    issue=154282,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("Unsupported", r"_LazyGraphModule\._lazy_forward` should not be traced"),
    broken=Releases(),
    controls={"plain_module": Control({"lazy": False})},
)
