from relapse import Control, Impact, Mismatch, Releases, regression

test_remainder = regression(
    issue=179561,
    also=176565,
    disputed="Inductor skips such rounding unless `emulate_precision_casts` is set.",
    impact=Impact(
        "project",
        "torchtitan",
        "https://github.com/pytorch/torchtitan/blob/v0.4.0/torchtitan/models/common/linear/hi_mid_lo_linear.py",
    ),
    layer="inductor",
    fails=Mismatch(eager=1, compiled=0),
    broken=Releases(),
    controls={
        "by_bits": Control({"by_bits": True}, workaround="Widen the value by shifting its bits.")
    },
)
