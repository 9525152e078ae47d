from relapse import Control, Raises, Releases, regression

test_step = regression(
    issue=176667,
    fix=176864,
    layer="dynamo",
    fails=Raises(
        "AssertionError", "2 != 1", inside="_create_symbolic_sizes_strides_storage_offset"
    ),
    broken=Releases(fixed_in="2.12.0"),
    controls={
        "even_shards": {"rows": 4},
        "cloned_gradient": Control(
            {"clone_gradient": True}, workaround="Clone each gradient before the step."
        ),
    },
)
