"""These modules cut a faulty graph down to a few operators that still go wrong, as a script.

    flattening  a graph with its checkpointed parts opened up
    anatomy     what each operator of the graph reads, writes and gives, from one eager replay
    spelling    some operators as the source of a function
    drafts      a slice as a script, with its inputs
    trials      whether that script shows the fault
    search      which slices are tried

What is tried is the text of the script, so what is saved has been seen to fail.
"""
