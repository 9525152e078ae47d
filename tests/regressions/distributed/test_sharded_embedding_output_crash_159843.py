from relapse import Control, Raises, Releases, regression

mixed_modes = Raises("AssertionError", "Mixing fake modes", during="look_up")

test_partial_output = regression(
    issue=159843,
    layer="aotautograd",
    fails={
        "2.8.0": mixed_modes,
        "2.9.0": Raises("RuntimeError", "use FunctionalTensor on its own", during="look_up"),
        "2.10.0": mixed_modes,
    },
    broken=Releases(),
    controls={
        "reduced_inside": Control(
            {"reduce_inside": True},
            workaround="Redistribute the result inside the compiled function.",
        )
    },
)
