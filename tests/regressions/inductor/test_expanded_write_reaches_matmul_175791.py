from relapse import Mismatch, Releases, regression

test_row_written_after_matmul = regression(
    issue=175791,
    layer="inductor",
    fails=Mismatch(count=4, size=8, eager=0, compiled=4),
    broken=Releases(since="2.9.0", fixed_in="2.12.0"),
    controls={"one_element": {"index": (0, 1, 1)}},
)
