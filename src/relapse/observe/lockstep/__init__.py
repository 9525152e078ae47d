"""These modules check each compiled graph on copies of the inputs that it really got.

    graphs       which graphs and calls are checked, and what is said of each
    replay       runs one callable on copies, out of the program's sight
    modes        gives every replay the same random numbers, and one of them float64
    subclasses   takes a DTensor or a quantized weight apart, and puts a copy together
    collectives  answers them on this rank alone
    accuracy     whether compiled code is further from float64 than eager is
    locate       the first operator that goes wrong
    sharing      whether the same values share memory
    slices/      a few operators of a faulty graph that still go wrong
    saving       a faulty graph, or a slice of it, as a script of its own

Errors never accumulate here, and the program need not be repeatable.
"""
