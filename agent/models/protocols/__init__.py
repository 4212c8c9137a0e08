"""One file for each way of talking to a model over HTTP. Each has the same three functions:

- `write(route, prompt)` returns the body of a request.
- `post(route, body, timeout)` sends it, and returns the response or raises a Fault.
- `read(response)` returns the Completion, with the reply as it came in `original`.
"""

from agent.models.protocols import anthropic, chat, gemini, responses

PROTOCOLS = {"chat": chat, "responses": responses, "messages": anthropic, "gemini": gemini}
