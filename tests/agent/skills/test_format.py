"""Finding skills and reading SKILL.md, as people and other programs write it."""

from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.skills import skill as skill_module
from agent.skills.finding import find_skills
from settings import Settings, UserError
from tests.platforms import link_or_skip

PLAIN = "---\nname: tides\ndescription: Café tides.\n---\n\nFirst.\n\n---\nSecond.\n"


def own(*folders, **settings):
    skills = find_skills(Settings(**settings), [Path(folder) for folder in folders])
    return {skill.name: skill for skill in skills if not skill.is_built_in}


def read(content):
    Path("tides").mkdir(exist_ok=True)
    Path("tides/SKILL.md").write_bytes(content if isinstance(content, bytes) else content.encode())
    (skill,) = own("tides").values()
    return skill


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace(" ", "\u00a0"),
        "\n" + PLAIN.replace("---\nname", "--- \nname"),
        PLAIN.replace("name: tides\n", ""),
        PLAIN.replace("name: tides", "name: Tides"),
        PLAIN.replace("Café tides.", ">-\n  Café\n  tides."),
        PLAIN.replace("Café tides.", "|\n  Café\n  tides."),
        PLAIN.replace("Café tides.", '"Café tides."\nlicense: MIT\nmetadata:\n  version: 1.0\n  a: b'),
        PLAIN.replace("name:", "allowed-tools: Bash(git:*) Read\nargument-hint: [port] [day]\nname:"),
    ],
)
def test_the_same_skill_however_it_is_saved(content):
    skill = read(content)
    assert (skill.name, skill.description) == ("tides", "Café tides.")
    assert skill.instructions == "First.\n\n---\nSecond."


def test_values_are_text_and_a_colon_needs_no_quotes():
    skill = read('---\nname: 2048\ndescription: Use when: a "tile" game\n  is shown\n---')
    assert (skill.name, skill.description) == ("2048", 'Use when: a "tile" game is shown')


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        ("", "must start with a header"),
        ("# Tides\nText", "must start with a header"),
        ("---\nname: tides\ndescription: Tides.\nText", "must start with a header"),
        ("---\n---\nText", "has no fields"),
        ("---\nname: tides\n---\nText", "`description: What it does"),
        ("---\nname: tides\ndescription:\n---\nText", "`description: What it does"),
        ("---\nname: tides\ndescription: 'It's'\n---\nText", "not valid YAML at or above line 3"),
        ("---\nname: ../up\ndescription: Tides.\n---\nText", "as in `name: pdf-forms`"),
        ("---\nname: [a, b]\ndescription: Tides.\n---\nText", "as in `name: pdf-forms`"),
    ],
)
def test_a_bad_skill_is_an_error_that_names_it_and_the_fix(content, fix):
    with pytest.raises(UserError, match="The skill in tides cannot be used") as error:
        read(content)
    assert fix in str(error.value)


def test_a_folder_that_gives_no_skill_is_an_error(write_skill):
    with pytest.raises(UserError, match="SKILLS_DIR names typo, which is not a folder"):
        GaiaAgent(Settings(skills_dir="typo"))
    Path("empty").mkdir()
    with pytest.raises(UserError, match=r"skills= names .*empty, which holds no skill"):
        GaiaAgent(Settings(), skills="empty")
    with pytest.raises(UserError, match="3 in skills is not a path"):
        GaiaAgent(Settings(), skills=[3])
    write_skill("mine/good")
    (write_skill() / "SKILL.md").rename("mine/tides/SKILL.md.txt")
    with pytest.raises(UserError, match=r"tides cannot be used. Rename SKILL.md.txt to SKILL.md"):
        own("mine")


def test_collections_and_who_replaces_whom(write_skill):
    write_skill("shelf/sea/tides", description="From the setting.")
    write_skill("shelf/chess", description="My chess.")
    write_skill("shelf/.git/hidden")
    write_skill("given/tides", description="Given.")
    assert own(skills_dir="shelf")["tides"].description == "From the setting."
    found = own("given/tides", "given", skills_dir="shelf")
    assert {name: skill.description for name, skill in found.items()} == {
        "chess": "My chess.",
        "tides": "Given.",
    }
    with pytest.raises(UserError, match="are both named tides"):
        own("given", "shelf")

    agent = GaiaAgent(Settings(), skills=["given"]).with_settings(Settings(skills_dir="shelf"))
    assert {"My chess.", "Given."} <= {skill.description for skill in agent.skills}


def test_a_skill_can_opt_out_which_also_removes_a_built_in_one(write_skill):
    write_skill("mine/chess", description="None.\ndisable-model-invocation: true")
    names = [skill.name for skill in GaiaAgent(Settings(), skills="mine").skills]
    assert "chess" not in names and "video" in names


def test_links_may_not_leave_the_skill(write_skill):
    folder = write_skill("store/tides").absolute()
    Path("mine").mkdir()
    link_or_skip(Path("mine/tides"), folder)  # as installers of skills do
    link_or_skip(folder / "same.txt", folder / "assets/height.txt")
    link_or_skip(folder / "assets/loop", folder)
    assert set(own("mine")["tides"].files) == {"SKILL.md", "assets/height.txt", "same.txt", "scripts/tide.py"}

    Path("private.txt").write_text("private")
    for name, target in {"file": Path("private.txt").absolute(), "up": Path("..")}.items():
        link_or_skip(folder / name, target)
        with pytest.raises(UserError, match=f"{name} is a link that leads out of its folder. Put a copy"):
            own("mine")
        (folder / name).unlink()


def test_a_skill_has_a_size_limit(write_skill, monkeypatch):
    write_skill()
    monkeypatch.setattr(skill_module, "MOST_FILES", 2)
    monkeypatch.setattr("agent.skills.finding.BUILT_IN", Path("none"))
    with pytest.raises(UserError, match="Move out what it does not need"):
        own("mine")
