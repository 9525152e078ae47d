"""This package interprets the IR that Triton's compiler made of a kernel on its way to a binary.

Triton's own interpreter runs a kernel's Python source, with NumPy's types and one program at a
time. The IR has the types, constants and specializations that the GPU gets, and all the programs
of a grid can go through it together.

parsing      reads the IR's text
interpreter  follows its control flow
arithmetic   has the operations that touch no memory
libdevice    has NVIDIA's mathematical functions
memory       has loads, stores and atomics
races        notices programs that depend on their order
"""
