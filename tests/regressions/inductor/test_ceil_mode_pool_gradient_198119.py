from relapse import Control, CudaRange, Mismatch, Releases, regression

test_overhanging_window = regression(
    issue=198119,
    layer="inductor",
    devices=("cpu", "cuda"),
    fails=Mismatch(count=2, size=5, eager=0.5, compiled=0.333333),
    broken=Releases(),
    cuda=CudaRange("cpu", gpu="2.11.0", emulated_to="2.16.0"),
    controls={
        "padding_not_counted": Control(
            {"count_include_pad": False},
            workaround="Without padding, pass `count_include_pad=False`.",
        )
    },
)
