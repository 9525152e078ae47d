from relapse import Control, Impact, Raises, Releases, regression

test_members = regression(
    issue=175176,
    fix=175176,
    disputed="Upstream treats this as a missing feature.",
    impact=Impact(
        "project",
        "Kornia",
        "https://github.com/kornia/kornia/blob/v0.10.0/kornia/enhance/threshold.py",
    ),
    layer="dynamo",
    fails={
        "2.8.0": Raises("Unsupported", r"method `__iter__` of class `EnumType`"),
        "2.9.0": Raises("Unsupported", r"Missing required positional argument: cls"),
        "2.11.0": Raises(
            "Unsupported", r"Argument mismatch when attempting to trace function __iter__"
        ),
    },
    broken=Releases(fixed_in="2.12.0"),
    controls={
        "listed": Control(
            {"listed": True}, workaround="List the members outside the compiled function."
        )
    },
)
