"""A LangGraph agent that shares no code with gaia-agent, which runs, scores and submits it.

    pip install langgraph langchain-openai
    gaia-agent ask "What is 17 times 23?" --agent examples/langgraph_agent.py:answer

It reads OPENAI_API_KEY, OPENAI_MODEL and OPENAI_BASE_URL from .env, so any OpenAI-compatible service works.
"""

import os
from pathlib import Path

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

PROMPT = "Use the tools where they help. End with the answer alone: a number, or as few words as possible."


@tool
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


model = ChatOpenAI(model=os.environ["OPENAI_MODEL"]).bind_tools([multiply])


def assistant(state: MessagesState) -> MessagesState:
    return {"messages": [model.invoke([("system", PROMPT), *state["messages"]])]}


builder = StateGraph(MessagesState)
builder.add_node("assistant", assistant)
builder.add_node("tools", ToolNode([multiply]))
builder.add_edge(START, "assistant")
builder.add_conditional_edges("assistant", tools_condition)
builder.add_edge("tools", "assistant")
graph = builder.compile()


def answer(question: str, file_path: str | None = None) -> str:
    """gaia-agent calls this for each question. This small agent reads attachments only as text."""
    if file_path:
        question += f"\n\nThe attached file:\n{Path(file_path).read_text('utf-8', 'replace')[:20_000]}"
    return graph.invoke({"messages": [("user", question)]})["messages"][-1].text
