"""Run under a2a-sdk 0.3: sends the text of argv[2] to argv[1], and prints how the task ended."""

import asyncio
import json
import sys
from importlib.metadata import version

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_text_message_object


async def main(url, text, streaming):
    async with httpx.AsyncClient(timeout=300) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=streaming)).create(card)
        events = [event async for event in client.send_message(create_text_message_object(content=text))]
    task, _ = events[-1]
    ended = {"sdk": version("a2a-sdk"), "events": len(events), "state": task.status.state.value}
    parts = [part.model_dump() for artifact in task.artifacts or () for part in artifact.parts]
    print(json.dumps(ended | {"parts": parts}))


asyncio.run(main(sys.argv[1], sys.argv[2], sys.argv[3] == "stream"))
