"""AgentBeats over A2A: purple.py answers questions, and green.py assesses any agent that does.

server.py serves either role over HTTP, and executor.py runs its work in threads. Green parses its request
in request.py, and picks the tasks in task_sets.py. assess.py then asks the agent under test, through
participant.py, exchange.py and connection.py.
"""
