from relapse import Control, Impact, Raises, Releases, regression

test_two_sizes = regression(
    issue=167780,
    also=168303,
    fix=167781,
    impact=Impact("project", "vLLM", "https://github.com/vllm-project/vllm/issues/28982"),
    layer="inductor",
    fails=Raises("AssertionError", r"type\(self\)=<class 'torch._inductor.scheduler.Scheduler'>"),
    broken=Releases(fixed_in="2.10.0"),
    controls={
        "no_combo": Control({"combo": False}, workaround="Turn `combo_kernels` off on the CPU.")
    },
)
