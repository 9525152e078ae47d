from relapse import Control, Needs, Raises, Releases, regression

# The report was closed by pull request 182610, but the CPU template still fails.
test_derived_int = regression(
    issue=182606,
    layer="inductor",
    fails={
        "2.10.0": Raises(
            "AttributeError", "'ShapeAsConstantBuffer' object has no attribute 'dtype'"
        ),
        "2.13.0": Raises("AttributeError", "'Add' object has no attribute 'get_name'"),
    },
    broken=Releases(),
    measured_from="2.10.0",
    needs=Needs(
        torch="2.10.0", cpu="AVX2", because="a CPU flex attention template that takes this mask"
    ),
    slow=True,
    controls={
        "static": Control(
            compile={"dynamic": False},
            workaround="Compile with `dynamic=False`.",
        )
    },
)
