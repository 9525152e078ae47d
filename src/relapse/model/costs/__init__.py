"""This package says what a program costs, and when a cost has changed.

counts        what Dynamo did in one run: its graphs, graph breaks and recompiles
limits        the costs that can be measured, and the limits that a user sets on them
samples       what one run cost, from its records
paces         the times of several builds, at one speed of the machine
measurements  a cost over several runs, and the interval in which it lies
changes       whether a cost has changed by more than its noise
steps         the search for the build at which it did
"""
