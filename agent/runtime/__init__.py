"""What runs around the loop: the limits, the trace, replay, and the tools that the code calls."""
