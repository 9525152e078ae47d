"""The code that runs under the interpreter being tested, and the one place for torch's private API.

It imports the standard library, torch, `relapse.model` and `relapse.execution.tasks`, nothing else.
The rest of Relapse never imports it: a task names its entry point as a string.
"""
