"""`relapse vary` runs the neighbours of a program: the same program with one thing changed.

    neighbourhoods  runs the neighbours of several targets within one budget
    neighbours      reads a target as source text, and lists what is one change away from it
    variations      proposes the changes
    trials          says which neighbours are valid, and which of their failures count
    scripts         writes a failing neighbour as a standalone script
    in_child        notices undefined behaviour, under the tested interpreter

The tested interpreter imports this package, so this file must import nothing.
"""
