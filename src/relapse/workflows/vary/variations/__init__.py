"""These edits each change one thing about a program.

    inputs     the dtype, size, layout and values of its tensors, and whether they have gradients
    operators  what its compiled code does with them

A variation may guess: eager has the last word on whether the changed program is a valid one.
"""
