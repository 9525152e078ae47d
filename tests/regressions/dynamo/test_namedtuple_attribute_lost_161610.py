from types import SimpleNamespace

from relapse import Control, CudaRange, Raises, Releases, regression

test_new_attribute = regression(
    issue=161610,
    fix=161645,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("AttributeError", "'Point' object has no attribute 'total'"),
    broken=Releases(fixed_in="2.10.0"),
    cuda=CudaRange("cpu", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
    controls={
        "namespace": Control({"container": SimpleNamespace}, workaround="Use a `SimpleNamespace`.")
    },
)
