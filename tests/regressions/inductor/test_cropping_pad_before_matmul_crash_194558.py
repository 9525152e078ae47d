from relapse import Control, Raises, Releases, regression

test_cropped_rows = regression(
    issue=194558,
    fix=195465,
    layer="inductor",
    fails={
        "2.8.0": Raises("RuntimeError", r"setStorage: sizes \[2, 8\].* for storage of size 56"),
        "2.10.0": Raises("ValueRangeError", r"Invalid ranges \[0:-3\]"),
    },
    broken=Releases(fixed_in="2.15.0"),
    controls={
        "copied": Control({"inplace_padding": False}, workaround="Turn `inplace_padding` off.")
    },
)
