"""`relapse hunt` searches a build for bugs that no case has.

    hunting    runs the hunt, a round at a time
    sources    names the ways in which programs are made
    drawing    chooses a source, and tries its programs
    models     chooses a published model, and tries a block of it
    blocks     writes the script that runs such a block as people do
    sequences  calls a function several times, and changes its state in between
    state      lists what such a function may read, and how that may change
    varying    changes a case that passes
    chains     lists the views, writes and reads of a chain through an alias
    fragments  cuts the operators of one program loose for use in another
    mixtures   describes the programs that are mixed from fragments
    mixing     makes a batch of mixtures, and finds the suspects among them
    leads      says how a program ended, and makes a lead of one that failed
    tasks      says what a child is asked to do, which `in_child` then does
    endings    names the ways in which a program can end
    following  turns a lead into a finding
    causes     says which failures are one bug
    measuring  finds the releases that have each finding
    record     reads and writes the hunt's folder

The tested interpreter imports this package, so this file must import nothing.
"""
