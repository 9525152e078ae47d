"""This package takes a program and a build to an outcome.

bench        runs a program, or source text in its place, for a command
bug          says whether an outcome shows a given bug, and how many tries that needs
pool         runs many judgements at once
judgement    makes each run that `decide` asks for, until it gives an outcome
runs         makes one run: eager, compiled, disturbed or in lockstep
decision     has `decide`, a pure function of the traces so far, which the next six serve
endings      says what the exceptions and exits of two runs amount to
noise        says which differences rounding, random numbers or a clock explain
settling     says whether lockstep has settled such a difference
accounting   says what became of each call, value and graph
emulated     says what an outcome is worth when the GPU was emulated
notes        words what was left out
costs        measures what a program costs, and judges that
"""
