"""Solves word problems with a calculator, and with no agent.

docs/reference/agentbeats.md#the-arithmetic-solver says what is understood.

Start reading at solver.py. `planner` (with `grammar`, `stories` and `words`) or `model_planner` turns a
problem into a `plan`. The solver runs each calculation in it, and `exact` works that out again in fractions.
"""

from agent.arithmetic.solver import solve_word_problem

__all__ = ["solve_word_problem"]
