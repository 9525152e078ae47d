from relapse import Control, Impact, Raises, Releases, regression

test_two_sizes = regression(
    issue=166926,
    impact=Impact("project", "torchtitan", "https://github.com/pytorch/torchtitan/pull/1991"),
    layer="dynamo",
    devices="cpu",
    fails=Raises("CheckpointError", "A different number of tensors was saved"),
    broken=Releases(),
    controls={
        "static": Control(compile={"dynamic": False}, workaround="Compile with `dynamic=False`."),
        "dynamic": Control(compile={"dynamic": True}, workaround="Compile with `dynamic=True`."),
    },
)
