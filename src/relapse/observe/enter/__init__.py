"""These modules start a program: a script, a module, a notebook or a repro."""
