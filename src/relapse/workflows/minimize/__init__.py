"""Cut a script down to the core of its bug.

    session      the command from end to end
    trials       runs candidates, in parallel, and says which show the bug
    bug          what "the same bug" means for a script that keeps changing
    schedule     which passes run when
    search       finds the edits of a pass that can stay
    own_modules  pastes in the modules that lie beside the script

The passes are in `passes`, but for those that other commands share, in `relapse.source`. Whatever
one proposes, the search moves only to a candidate that compiles as Python, works in eager and shows
the same bug. So a pass may guess: a wrong guess costs time, never the result.

The tested interpreter imports this package for `in_child`, so this file must import nothing.
"""
