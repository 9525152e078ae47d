from relapse import Control, Impact, Raises, Releases, regression

test_during_trace = regression(
    issue=126024,
    impact=Impact("project", "TensorRT-LLM", "https://github.com/NVIDIA/TensorRT-LLM/pull/18613"),
    layer="dynamo",
    fails=Raises("RuntimeError", r"using FX to symbolically trace a dynamo-optimized function"),
    broken=Releases(fixed_in="2.14.0"),
    controls={
        "in_turn": Control(
            {"overlap": False}, workaround="Let one thread finish tracing before another calls."
        )
    },
)
