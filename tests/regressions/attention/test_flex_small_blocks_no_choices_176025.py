from relapse import Control, CudaRange, Raises, Releases, regression

test_bfloat16 = regression(
    issue=176025,
    fix=184797,
    layer="inductor",
    devices="cuda",
    fails={
        "2.8.0": Raises("ValueError", "block size must be divisible by BLOCK_M and BLOCK_N"),
        "2.10.0": Raises("NoValidChoicesError", "No choices exist", during="backward"),
    },
    broken=(Releases(fixed_in="2.9.1"), Releases(since="2.10.0", fixed_in="2.14.1")),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    rtol=0.05,
    atol=0.05,
    controls={
        "blocks_of_128": Control({"block": 128}, workaround="Keep the default `BLOCK_SIZE`.")
    },
)
