"""A scripted model whose replies depend on what it is sent, and not on the order of the requests."""

from tests.fakes.model import completion, text_of

# The counts are made up, so that a guide's output does not change with every word of a prompt.
TOKENS_OF_THE_PROMPT = 700
TOKENS_OF_A_MESSAGE = 90
TOKENS_OF_A_REPLY = 60


class Scene:
    """The replies, in order, in a conversation that holds all the texts of `when`.

    With `once`, the scene gives a single reply, and later requests go to the scenes after it.
    """

    def __init__(self, when, *replies, once=False):
        self.when = [when] if isinstance(when, str) else when
        self.replies = replies
        self.once = once

    def next_reply(self, body):
        """Return the first reply that is not yet in the conversation, or None."""
        if not all(text in text_of(body) for text in self.when):
            return None
        own_messages = [message for message in body["messages"] if message["role"] == "assistant"]
        said = text_of({"messages": own_messages})
        for reply in self.replies:
            thought, _, _ = reply.partition("\n")
            if thought not in said:
                return reply
        return None


class Play:
    """An item for FakeModel's script. The first scene that has a reply gives it."""

    def __init__(self, scenes):
        self._scenes = list(scenes)
        self.unanswered = []
        """The last message of each request that no scene had a reply to."""

    def __call__(self, body):
        tokens_sent = TOKENS_OF_THE_PROMPT + TOKENS_OF_A_MESSAGE * len(body["messages"])
        return completion(self._reply(body), usage=(tokens_sent, TOKENS_OF_A_REPLY))

    def _reply(self, body):
        for scene in self._scenes:
            reply = scene.next_reply(body)
            if reply:
                if scene.once:
                    self._scenes.remove(scene)
                return reply
        self.unanswered.append(body["messages"][-1]["content"])
        return "FINAL ANSWER: unscripted"
