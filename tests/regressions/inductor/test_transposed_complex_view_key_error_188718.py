from relapse import Control, Raises, Releases, regression

test_transposed_input = regression(
    issue=188718,
    layer="inductor",
    devices="cuda",
    fails=Raises("KeyError", "^'complex64'$", inside="_type_of", during="<lambda>"),
    broken=Releases(),
    measured_from="2.11.0",
    controls={
        "contiguous": Control({"contiguous": True}, workaround="Pass a contiguous input."),
    },
)
