from relapse import Control, Hardware, Mismatch, Releases, regression

test_indices = regression(
    issue=178964,
    fix=179525,
    layer="inductor",
    fails=Mismatch(compiled={0, 8}),  # a multiple of the vector width
    broken=Releases(fixed_in="2.13.0"),
    hardware=Hardware("the kernel's tiles go by vector width", cpu=("AVX2", "AVX512")),
    controls={
        "contiguous": Control(
            {"contiguous": True}, workaround="Make the input contiguous before the call."
        )
    },
)
