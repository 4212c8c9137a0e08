"""Helpers that the agent calls like tools. Each has its own conversation, and the same workspace."""

import itertools
from dataclasses import replace

from agent.code_agent import Solver
from agent.job import Job
from agent.prompts import render
from agent.task import Answer
from tools import ToolContext
from tools.registry import Tool


def subagents(job: Job, shared: ToolContext, files: list[tuple[str, str]]) -> list[Tool]:
    numbers = itertools.count(1)

    def delegate(role: str, task: str) -> str:
        own = job.by(f"{job.trace.agent}/{role}-{next(numbers)}")
        own = replace(own, question=replace(job.question, text=task))
        with Solver(own, shared, role=role) as solver:
            report: Answer = solver.solve(render("task", question=task, files=files, missing=(), hints=()))
        return report.text

    def researcher(task: str) -> str:
        """A colleague does a long web search and reports back. Give all the context."""
        return delegate("researcher", task)

    def file_analyst(task: str) -> str:
        """A colleague works through large files in this folder and reports back. Give all the context."""
        return delegate("file analyst", task)

    return [Tool(researcher), Tool(file_analyst)]
