"""Confined child processes, for the model's code and for file parsers.

In the parent: `_interpreter` and `_parsers`, both on `_process`. In the child: `_worker` and `_confine`.
Between them: `_wire`.
"""
