from relapse import Control, Raises, Releases, regression

test_sparse_buffer = regression(
    issue=None,
    layer="export",
    devices="cpu",
    fails=Raises("NotImplementedError", "Cannot access storage of SparseTensorImpl"),
    broken=Releases(since="2.9.0"),
    controls={"dense": Control({"sparse": False})},
)
