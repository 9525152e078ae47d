from relapse import Control, Impact, Raises, Releases, regression

test_function_attribute = regression(
    issue=166033,
    fix=166036,
    impact=Impact("release", "2.9.1", "https://github.com/pytorch/pytorch/issues/167476"),
    layer="dynamo",
    devices="cpu",
    fails=Raises("KeyError", r"^Instruction\(opcode=\d+, opname='POP_TOP'"),
    broken=Releases(fixed_in="2.9.1"),
    controls={"outside": Control({"in_block": False}, workaround="Store outside the block.")},
)
