"""Each pass is a function from a program to the edits that it proposes, named for their effect."""
