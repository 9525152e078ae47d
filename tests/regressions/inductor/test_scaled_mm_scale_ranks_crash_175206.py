from relapse import Control, Needs, Raises, Releases, regression

test_mixed_ranks = regression(
    issue=175206,
    layer="inductor",
    devices="cuda",
    fails=Raises("AssertionError", inside="adjust_kernel_inputs"),
    broken=Releases(),
    measured_from="2.11.0",
    needs=Needs(capability="8.9", sms=68),
    controls={"both_scalars": Control({"shape": ()}, workaround="Give both scales one shape.")},
)
