from relapse import Control, CudaRange, Hardware, Impact, Mismatch, Needs, Releases, regression

test_chunked_table = regression(
    issue=193061,
    impact=Impact("model", "Wan 2.1", "https://github.com/pytorch/pytorch/pull/193103"),
    fix=193103,
    layer="inductor",
    devices="cuda",
    fails=Mismatch(size=4096),
    broken=Releases(since="2.10.0", fixed_in="2.15.0"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    hardware=Hardware("how a reduction is split depends on the number of SMs", gpu="9.0"),
    controls={
        "unbind": Control({"unbind": True}, workaround="Split the table with `unbind`."),
        "no_mix_order": Control(
            compile={"options": {"triton.mix_order_reduction": False}},
            needs=Needs(torch="2.10.0"),
            workaround="Turn `triton.mix_order_reduction` off.",
        ),
    },
)
