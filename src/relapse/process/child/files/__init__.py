"""This package keeps a run from changing the user's files. docs/files.md has the rules.

guard     the two ends, in the child and in the parent, of setting a run up
view      a private copy of every file, made of overlays in a mount namespace
calls     the system calls that name a file, as seccomp reports them
rules     what becomes of each such call
renaming  a rename that works across the view's mounts
"""
