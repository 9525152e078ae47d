from relapse import Mismatch, Releases, regression

test_sorted_after_write = regression(
    issue=177631,
    layer="inductor",
    fails=Mismatch(count=2, size=4, eager=0, compiled=1),
    broken=Releases(since="2.9.0", fixed_in="2.12.0"),
    controls={"one_element": {"index": (0, 0)}},
)
