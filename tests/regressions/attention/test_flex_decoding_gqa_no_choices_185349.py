from relapse import Control, CudaRange, Raises, Releases, regression

test_short_query = regression(
    issue=185349,
    fix=185349,
    layer="inductor",
    devices="cuda",
    fails=(
        Raises("NoValidChoicesError", "No choices", during="attend"),
        Raises("ValueError", "Invalid FlexAttention decode kernel options"),
    ),
    broken=Releases(since="2.11.0", fixed_in="2.16.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    rtol=0.01,
    atol=0.01,
    controls={
        "length_64": {"length": 64},
        "no_decoding": Control(
            {"decoding": False}, workaround="Set the kernel option `FORCE_USE_FLEX_ATTENTION`."
        ),
    },
)
