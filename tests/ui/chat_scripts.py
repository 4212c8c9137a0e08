"""Replies for the scripted model in the tests of Ask."""

import threading

from tests.fakes.model import code, final

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
SALES = b"port,tons\nOban,120\nMull,45\n"

_DRAW = """
print(read('sales.csv'))
from PIL import Image, ImageDraw
chart = Image.new('RGB', (640, 240), 'white')
ImageDraw.Draw(chart).rectangle((20, 30, 620, 100), 'navy')
ImageDraw.Draw(chart).rectangle((20, 140, 245, 210), 'teal')
chart.save('chart.png')
"""
_EXPLANATION = f"""# Sales by port

Oban sold most [1], which the harbour confirms [2].

| Port | Tons |
|---|--:|
| Oban | 120 |
| Mull | 45 |

![Tons by port](chart.png)

- This stays text: {MARKUP} ${{7*7}} {{{{7*7}}}}
- So do [a script](javascript:alert(1)) and ![an outside picture](https://pictures.example/a.png).

[1] sales.csv, row 2 "Oban,120"
[2] https://harbour.example/2024 "Oban leads again"
"""
REPORT = (code(_DRAW), final("Oban, with 120 tons"), _EXPLANATION)
"""Has a table, a chart, a good source, one that was never read, and text that must not act."""


class Held:
    """A script item whose reply is given only once the test releases it."""

    def __init__(self, reply):
        self._reply = reply
        self._asked = threading.Event()
        self._released = threading.Event()

    def __call__(self, _body):
        self._asked.set()
        self._released.wait(300)
        return self._reply

    def wait(self):
        """Wait until the model has been asked for it."""
        assert self._asked.wait(120)

    def release(self):
        self._released.set()
