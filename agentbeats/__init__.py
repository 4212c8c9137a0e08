"""AgentBeats over A2A: `purple` answers questions, and `green` assesses any agent that does.

`server` is the HTTP side of both, and `executor` runs their work in threads. Green reads its `request`, and
hands the harness's runner a `participant` as its agent.
"""
