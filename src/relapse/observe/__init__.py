"""This package runs a program under the interpreter being tested, and writes down what it does.

It imports the standard library, torch, `relapse.model` and `relapse.process`, and nothing else.
"""
