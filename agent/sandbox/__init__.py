"""Confined child processes, for the model's code and for file parsers.

In the parent: `interpreter` and `parsers`, both on `process`. In the child: `worker` and `confine`.
Between them: `wire`.
"""
