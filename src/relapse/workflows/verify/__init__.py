"""`relapse verify` says whether a change fixes some bugs, and breaks nothing.

    change    gathers the patches, and fits them to a build
    verifier  runs each test before the change and after it
    tasks     asks a child whether the compiler is still at work, which `in_child` answers

The tested interpreter imports this package, so this file must import nothing.
"""
