"""From a program and a build to an outcome. Every command is a loop around `Pool.judge`.

pool         runs many judgements at once
judgement    one judgement, from its first run to its outcome
runs         the runs that it may need: eager, compiled, disturbed and in lockstep
endings      what the exceptions and exits of two runs amount to
noise        which differences rounding, random numbers or a clock explain
coverage     whether every compiled function was compared, and how much was
unreached    the compiled call that a script stopped short of
rates        how many tries a pass needs, and when two failures are one bug
"""
