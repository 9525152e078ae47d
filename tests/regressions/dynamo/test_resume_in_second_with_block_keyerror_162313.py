from relapse import Raises, Releases, regression

test_both_branches = regression(
    issue=162313,
    layer="dynamo",
    devices=("cpu", "cuda"),
    fails=Raises("KeyError", r"^\d+\n.*graph_break"),
    broken=Releases(fixed_in="2.9.0"),
    controls={"one_branch": {"flags": (True, True)}},
)
