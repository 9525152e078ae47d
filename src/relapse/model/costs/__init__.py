"""This package says what a program costs, and when a cost has changed.

counts        what Dynamo did in one run: its graphs, graph breaks and recompiles
"""
