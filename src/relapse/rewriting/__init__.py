"""Edits to a program's source, which `minimize`, `add`, `vary` and `hunt` share.

candidate    a script with what its eager run showed, and edits to it
passes       propose edits that make it smaller
variations   propose edits that change one thing about it
fragments    the operators of one program, for use in another
standalone   makes it a check that needs nothing but torch
"""
