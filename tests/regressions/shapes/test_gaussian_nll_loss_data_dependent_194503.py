from relapse import Control, CudaRange, Raises, Releases, regression

test_one_graph = regression(
    issue=194503,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails={
        "2.8.0": Raises("Unsupported", "(?s)Data dependent operator.*gaussian_nll_loss"),
        "2.10.0": Raises("UserError", r"(?s)Could not guard on data-dependent.*gaussian_nll_loss"),
    },
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={"graph_break": Control({"fullgraph": False}, workaround="Allow a graph break.")},
)
