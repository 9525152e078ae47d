"""This package ranks the cases by how much they have in common with a user's program.

    ingredients  names what a program is made of
    triggers     reads from a case the ingredients that set it off
    inventory    finds a program's ingredients in one eager run, through `tasks` and `in_child`
    similar      scores each case against those ingredients
    resembling   finds the cases that a failure closely matches, with `reach` for what is compiled

The tested interpreter imports this package, so this file must import nothing.
"""
