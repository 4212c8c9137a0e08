"""AgentBeats over A2A: `_purple` answers questions, and `_green` assesses any agent that does.

`_server` is the HTTP side of both, and `_executor` runs their work in threads. Green reads its `_request`,
and hands the harness's runner a `_participant` as its agent.
"""
