from relapse import Control, CudaRange, Flaky, Raises, Releases, regression

test_nested_backward = regression(
    issue=185372,
    fix=186659,
    layer="aotautograd",
    fails=Raises("RuntimeError", r"cannot enter context: .* is already entered"),
    broken=Releases(since="2.12.0", fixed_in="2.14.0", seen_on=("2.13.0.dev20260521",)),
    controls={"own_context": {"own_context": True}},
)

# The rates are those of 2.11.0 with the faulty change planted in it.
test_two_functions = test_nested_backward.but(
    function="race_two_functions",
    devices="cuda",
    # The worst of five processes on a busy machine. An idle one hit 971 of 1,000.
    flaky=Flaky(hits=2, tries=200, on="an H200"),
    slow=True,
    controls={
        "one_device": Control({"host": "cuda"}, workaround="Keep the whole backward on one device.")
    },
    cuda=CudaRange("report", gpu="2.11.0", not_emulated="no GPU has shown this bug yet"),
)

test_graph_break = test_two_functions.but(
    function="race_across_break",
    flaky=Flaky(hits=20, tries=20, on="an H200", fresh=True),
)
