from relapse import Control, Raises, Releases, regression

test_reordered = regression(
    issue=162618,
    fix=162618,
    layer="export",
    fails=Raises("ValueError", r"Trying to flatten user inputs with exported input tree spec"),
    broken=Releases(fixed_in="2.10.0"),
    controls={
        "same_order": Control(
            {"reorder": False}, workaround="Keep the keys in the example's order."
        )
    },
)
