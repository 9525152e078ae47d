"""This package reads, edits and writes the source of programs. It runs none of them.

    syntax         asks questions of Python syntax, and builds it
    operators      names operators, however they are spelled
    writer         lays out a script that needs nothing but torch
    tensors        writes a tensor as an expression
    observations   holds what a script's eager run showed
    candidate      joins a script to its observations, and applies edits to it
    preparing      makes a script plain enough to edit
    deleting       proposes edits that take things out
    deadcode       finds the statements whose results nothing reads
    standalone     turns a reduced script into a check of its own bug
    probes         makes a script hand back the value that differed
    private_names  finds what a repro uses that torch may take away
    layout         formats source with ruff

The tested interpreter imports it too, so it needs only the standard library and `relapse.model`.
"""
