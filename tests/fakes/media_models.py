class FakeMediaModels:
    """No model by default. Set `sees`, `description` or `transcript` to have one."""

    def __init__(self):
        self.sees, self.description, self.transcript = False, None, None
        self.shown, self.asked, self.heard = [], [], []
        self.picture_limit = 10

    def show(self, image):
        if self.sees and image not in self.shown:
            self.shown.append(image)
        return self.sees

    def most_pictures(self):
        return self.picture_limit if self.sees else 0

    def describe(self, images, question):
        self.asked.append((images, question))
        return self.description

    def transcribe(self, audio, file_name):
        self.heard.append((audio, file_name))
        return self.transcript

    def watch(self, url, question, start=0, end=None):
        return None

    def read_page(self, url):
        return None

    def can_search(self):
        return False

    def ask(self, prompt):
        return None
