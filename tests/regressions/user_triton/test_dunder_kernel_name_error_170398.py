from relapse import Control, Raises, Releases, regression

test_mangled_name = regression(
    issue=170398,
    fix=176100,
    layer="inductor",
    devices="cuda",
    fails=Raises("NameError", r"name '_Runner__fill_\d+' is not defined"),
    broken=Releases(),
    measured_from="2.9.1",
    controls={
        "one_underscore": Control(
            {"underscores": 1}, workaround="Start the kernel's name with one underscore at most."
        ),
    },
)
