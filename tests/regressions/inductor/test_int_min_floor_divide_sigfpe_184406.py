from relapse import EagerBroken, Hardware, Releases, Signal, regression

test_overflowing_quotient = regression(
    issue=184406,
    fix=184497,
    layer="inductor",
    fails=Signal("SIGFPE"),
    broken=Releases(fixed_in="2.13.0"),
    eager_broken=EagerBroken("it dies of SIGFPE too", Releases(fixed_in="2.10.0")),
    hardware=Hardware("x86 traps on an overflowing division", cpu=("AVX2", "AVX512")),
    controls={"no_overflow": {"numerator": 1 - 2**31}},
)
