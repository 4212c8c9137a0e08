"""Your own agent: gaia-agent's, with one more tool and an instruction. Edit this file, or copy it.

    python examples/my_agent.py      answers three practice questions and shows the score

With the line MY_AGENT=examples/my_agent.py in .env, the page, `ask`, `run` and `deploy` all use it.
"""

import datetime
import sys

from smolagents import tool

import cli
from agent import GaiaAgent


@tool
def add_days(date: str, days: int) -> str:
    """Gives the date that is some days after another, as YYYY-MM-DD.

    Args:
        date: The first date, as YYYY-MM-DD.
        days: How many days later. A negative number goes back.
    """
    return str(datetime.date.fromisoformat(date) + datetime.timedelta(days))


agent = GaiaAgent(
    tools=[add_days],  # beside the built-in ones
    instructions="Copy names exactly as the source spells them.",  # added to agent/prompts.yaml's
    # Also final_answer_checks=[...], planning_interval=3, or agent_class=YourLoop.
    # docs/guides/builder.md walks through them.
    # With no model, it uses the best one that the keys in .env give. Or import any smolagents Model:
    # model=InferenceClientModel("openai/gpt-oss-120b"),
)

if __name__ == "__main__":
    command = "run --source practice --index 4,13,14 --max-steps 4 --out .runs/my-agent --fresh"
    sys.exit(cli.main([*command.split(), "--my-agent", __file__]))
