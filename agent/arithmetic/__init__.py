"""Word problems as verified calculator steps. docs/arithmetic.md says what is understood.

`planner` (with `grammar`, `stories` and `words`) or `model_planner` makes the steps of `plan`;
`solver` runs each on the calculator, and `exact` works it out again in fractions.
"""

from agent.arithmetic.solver import solve_word_problem

__all__ = ["solve_word_problem"]
