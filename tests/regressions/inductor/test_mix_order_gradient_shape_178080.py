from relapse import Control, CudaRange, Hardware, Needs, Raises, Releases, regression

test_channel_scale = regression(
    issue=178080,
    fix=178098,
    layer="inductor",
    devices="cuda",
    fails=Raises("RuntimeError", r"invalid gradient at index \d - got \[(1, )?253\]"),
    broken=Releases(since="2.10.0", fixed_in="2.13.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    rtol=0.01,  # the convolutions use TF32
    atol=0.01,
    hardware=Hardware("how a reduction is split depends on the number of SMs", gpu="9.0"),
    controls={
        "252_channels": {"channels": 252},
        "no_mix_order": Control(
            compile={"options": {"triton.mix_order_reduction": False}},
            needs=Needs(torch="2.10.0"),
            workaround="Turn `triton.mix_order_reduction` off.",
        ),
    },
)
