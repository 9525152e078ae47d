"""This package measures what a program costs on a build.

turns    makes the metered runs, in turns between builds, until there are enough
builds   measures several builds until they can be told apart
judging  takes a program and its limits, or a case's claims of cost, to an outcome
"""
