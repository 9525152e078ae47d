from relapse import Control, Impact, Raises, Releases, regression

test_second_step = regression(
    issue=130580,
    disputed="Upstream accepted this limit, and has a setting that lifts it.",
    impact=Impact(
        "model",
        "RAE, once its adversarial loss starts",
        "https://github.com/bytetriper/RAE/issues/74",
    ),
    layer="aotautograd",
    fails=Raises("RuntimeError", r"compiled with non-empty donated buffers"),
    broken=Releases(),
    controls={
        "retained_first": Control(
            {"retained_first": True}, workaround="Retain the graph in the first backward pass too."
        )
    },
)
