"""The code that runs under the interpreter being tested, and the one place for torch's private API.

It imports the standard library, torch, `relapse.model` and the modules that define its tasks and
its journal, nothing else. A task names the module that performs it as a string.
"""
