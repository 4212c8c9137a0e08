"""Confined child processes, for the model's code and for file parsers.

The parent uses `interpreter` and `parsers`, which each start a `process`. The child runs `worker`, which
calls `confine` first. The two talk through `wire`. `level` says how far this machine can confine them.
"""
