from relapse import Control, Mismatch, Releases, regression

test_lazy_conjugate = regression(
    issue=None,
    layer="export",
    devices="cpu",
    fails=Mismatch(eager=-1, compiled=1),
    broken=Releases(since="2.9.0"),
    controls={
        "resolved": Control({"lazy": False}, workaround="Call `resolve_conj` on the buffer.")
    },
)
