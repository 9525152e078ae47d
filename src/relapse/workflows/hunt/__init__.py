"""`relapse hunt` searches a build for bugs that no case has.

    hunting    runs the hunt, a round at a time
    drawing    draws programs, varied from a case or mixed from fragments, and tries them
    fragments  cuts the operators of one program loose for use in another
    mixtures   describes the programs that are mixed from fragments
    mixing     makes a batch of mixtures, and finds the suspects among them
    tasks      says what a child is asked to do, which `in_child` then does
    endings    names the ways in which a program can end
    following  turns a program that failed into a finding
    causes     says which failures are one bug
    measuring  finds the releases that have each finding
    record     reads and writes the hunt's folder

The tested interpreter imports this package, so this file must import nothing.
"""
