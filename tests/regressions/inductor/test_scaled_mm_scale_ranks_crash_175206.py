from relapse import Control, CudaRange, Impact, Needs, Raises, Releases, regression

test_mixed_ranks = regression(
    issue=175206,
    fix=183964,
    impact=Impact("project", "vLLM", "https://github.com/vllm-project/vllm/pull/44912"),
    layer="inductor",
    devices="cuda",
    fails=Raises("AssertionError", inside="adjust_kernel_inputs"),
    broken=Releases(since="2.9.1", fixed_in="2.14.1"),
    cuda=CudaRange("emulated", gpu="2.11.0", emulated_to="2.16.0"),
    needs=Needs(capability="8.9", sms=68),
    controls={"both_scalars": Control({"shape": ()}, workaround="Give both scales one shape.")},
)
