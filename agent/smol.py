"""What we use of smolagents, imported without its side effect.

As it loads, it copies any `.env` above its own folder into the environment. With `.venv` inside a clone, that
clone's keys would outrank the settings of whichever folder the user is in, and reach the tests.
"""

import os

_was_unset = "PYTHON_DOTENV_DISABLED" not in os.environ
os.environ.setdefault("PYTHON_DOTENV_DISABLED", "1")
try:
    from smolagents import ActionStep, ChatMessage, CodeAgent, LogLevel, Model, PlanningStep, TaskStep
    from smolagents.local_python_executor import CodeOutput, PythonExecutor
    from smolagents.utils import AgentGenerationError
finally:
    if _was_unset:
        del os.environ["PYTHON_DOTENV_DISABLED"]

__all__ = [
    "ActionStep",
    "AgentGenerationError",
    "ChatMessage",
    "CodeAgent",
    "CodeOutput",
    "LogLevel",
    "Model",
    "PlanningStep",
    "PythonExecutor",
    "TaskStep",
]
