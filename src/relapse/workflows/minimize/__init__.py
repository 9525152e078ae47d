"""`relapse minimize` cuts a script down to the core of its bug.

    session      runs the command from end to end
    candidates   says which candidates work in eager, and which show the bug
    checks       guards the script's own checks, where they are the only sign of the bug
    slicing      starts from a slice of a big model's graph
    surveying    finds out what each part of a script does
    schedule     says which passes run when
    search       finds the edits of a pass that can stay
    own_modules  pastes in the modules that lie beside the script

The passes are in `passes`, but for those that other commands share, in `relapse.source`. Whatever
one proposes, the search moves only to a candidate that compiles as Python, works in eager and shows
the same bug. So a pass may guess: a wrong guess costs time, never the result.

The tested interpreter imports this package for `in_child`, so this file must import nothing.
"""
