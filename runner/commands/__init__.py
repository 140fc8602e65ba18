"""One module for each command, or a folder where the command has work of its own.

A command imports what a tick does not need only when it runs: start-up is most of a small tick.
"""
