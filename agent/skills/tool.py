"""The tool `skill`. Its description lists the skills, and a call loads one into the question's folder."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from smolagents import Tool

from agent.runtime.clean_files import without_keys
from agent.runtime.prompts import render
from agent.sandbox import SKILLS_FOLDER
from agent.skills.skill import MAIN_FILE, Skill, standard_name
from redaction import Redactor
from tools import ToolError
from tools.support.context import safe_name
from tools.support.function_tool import FunctionTool

_MOST_FILES_LISTED = 40


@dataclass(frozen=True)
class LoadedSkill:
    """What the code gets of a skill."""

    text: str
    """The instructions, and where the files are."""
    folder: str
    files: dict[str, str]
    """The contents in base64, by their paths in the question's folder."""


class SkillTool(FunctionTool):
    """Offers skills to the model. The Toolbox calls `load`, and puts the files in the question's folder."""

    def __init__(self, skills: Sequence[Skill]) -> None:
        self.skills = {skill.name: skill for skill in skills}

        def skill(name: str):  # type: ignore[no-untyped-def]  # noqa: ANN202  (it prints, and returns nothing)
            return self._find(name)

        super().__init__(skill)
        self.description = render("skills.tool", skills=skills)

    def load(self, redactor: Redactor, /, *args: Any, **kwargs: Any) -> LoadedSkill:
        """Return the skill that a call names, without the user's keys. Raise ToolError if there is none."""
        skill: Skill = self(*args, **kwargs)
        folder = f"{SKILLS_FOLDER}/{safe_name(skill.name)}"
        files = {}
        listed = []
        for name, content in skill.files.items():
            clean = without_keys(content, redactor)
            if clean is None:
                continue
            files[redactor.text(f"{folder}/{name}")] = base64.b64encode(clean).decode()
            if name.lower() != MAIN_FILE.lower():
                listed.append(name)
        listed.sort(key=lambda name: name.count("/"))
        text = render("skills.loaded", skill=skill, folder=folder, files=listed, most=_MOST_FILES_LISTED)
        return LoadedSkill(redactor.text(text), folder, files)

    def _find(self, name: str) -> Skill:
        skill = self.skills.get(standard_name(name))
        if skill is None:
            raise ToolError(render("skills.unknown", name=name, names=list(self.skills)))
        return skill


def with_skills(tools: Sequence[Tool], skills: Sequence[Skill]) -> list[Tool]:
    """Return the tools and the tool `skill`, unless there is no skill or a user's tool has that name."""
    if not skills or any(tool.name == "skill" for tool in tools):
        return list(tools)
    return [*tools, SkillTool(skills)]


def own_skills_only(tools: Sequence[Tool]) -> list[Tool]:
    """Return the tools without the built-in skills, for a model whose prompt must stay very short."""
    others = []
    own: list[Skill] = []
    for tool in tools:
        if isinstance(tool, SkillTool):
            own += [skill for skill in tool.skills.values() if not skill.is_built_in]
        else:
            others.append(tool)
    return with_skills(others, own)
