from relapse import Control, Raises, Releases, regression

test_apostrophe = regression(
    issue=None,
    layer="export",
    devices="cpu",
    fails=Raises("SyntaxError", "unterminated string literal"),
    broken=Releases(since="2.9.0"),
    controls={"letters": Control({"prompt": "its"})},
)
