from relapse import Control, CudaRange, Raises, Releases, regression

test_misshapen_bias = regression(
    issue=183899,
    also=178040,
    layer="inductor",
    devices="cuda",
    fails=Raises(
        "RuntimeError", r"expanded size of the tensor \(11\) must match the existing size \(7\)"
    ),
    broken=Releases(),
    measured_from="2.11.0",
    cuda=CudaRange(
        "measured", gpu="2.11.0", not_emulated="it rests on what eager's own CUDA kernel does"
    ),
    controls={
        "fitting_bias": Control(
            {"bias_size": 11}, workaround="Give the bias a shape that broadcasts."
        )
    },
)
