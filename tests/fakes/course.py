"""The course's scoring API as it behaves in practice, and the Hub's gated dataset behind it."""

from tests.fakes.server import Reply

HF_TOKEN = "hf_test_0123456789abcdef"


class FakeCourse:
    """Task `t<n>` asks for the double of n. `failures[path]` lists statuses to answer first."""

    def __init__(self, serve, count=3, files=None):
        self.files, self.failures, self.submissions, self.tokens = files or {}, {}, [], {HF_TOKEN}
        self.questions = [
            {"task_id": f"t{n}", "question": f"What is double {n}?", "Level": "1", "file_name": ""}
            for n in range(1, count + 1)
        ]
        for question, name in zip(self.questions, self.files, strict=False):
            question["file_name"] = name
        self.api, self.hub = serve(self._api), serve(self._hub)

    def settings(self):
        return {"scoring_api_url": self.api.url, "hf_endpoint": self.hub.url}

    def environment(self):
        return {name.upper(): value for name, value in self.settings().items()}

    def _api(self, request):
        if self.failures.get(request.path):
            return Reply({"detail": "Busy"}, self.failures[request.path].pop(0), {"Retry-After": 0})
        if request.path == "/questions":
            return self.questions
        if request.path == "/random-question":
            return self.questions[-1]
        if request.path != "/submit":
            return Reply({"detail": "No file path associated with task_id."}, 404)
        self.submissions.append(request.json)
        answers = request.json["answers"]
        right = sum(one["submitted_answer"] == str(2 * int(one["task_id"][1:])) for one in answers)
        score = round(100 * right / len(self.questions), 2)
        return {"score": score, "correct_count": right, "total_attempted": len(answers), "message": "Done"}

    def _hub(self, request):
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return Reply({"error": "GatedRepo"}, 401)
        name = request.path.removeprefix("/datasets/gaia-benchmark/GAIA/resolve/main/2023/validation/")
        return self.files.get(name, Reply(status=404))


def doubler(body):
    """A FakeModel script item that gets those questions right in one step."""
    number = body["messages"][1]["content"].split("double ")[1].split("?")[0]
    return f"Double it.\n```python\nfinal_answer(2 * {number})\n```"
