from relapse import Control, Needs, Raises, Releases, regression

test_derived_int = regression(
    issue=182606,
    fix=182610,
    layer="inductor",
    fails={
        "2.8.0": Raises("CppCompileError"),
        "2.10.0": Raises(
            "AttributeError", "'ShapeAsConstantBuffer' object has no attribute 'dtype'"
        ),
        "2.13.0": Raises("AttributeError", "'Add' object has no attribute 'get_name'"),
    },
    broken=Releases(),
    needs=Needs(cpu="AVX2", because="flex attention's CPU template"),
    slow=True,
    controls={
        "static": Control(compile={"dynamic": False}, workaround="Compile with `dynamic=False`.")
    },
)
