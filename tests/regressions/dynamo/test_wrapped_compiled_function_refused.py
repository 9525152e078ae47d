from relapse import Control, Impact, Raises, Releases, regression

test_compiled_again = regression(
    issue=None,
    impact=Impact("project", "Unsloth", "https://github.com/unslothai/unsloth-zoo/pull/1034"),
    layer="dynamo",
    fails={
        "2.11.0": Raises("AssertionError", inside="__call__"),
        "2.13.0": Raises("AssertionError", r"already has a get_compiler_config"),
    },
    broken=Releases(since="2.11.0"),
    controls={
        "plain_wrapper": Control({"wraps": False}, workaround="Leave out `functools.wraps`.")
    },
)
