"""Describe a page's forms, with all that is needed to send them from code."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from tools.files.package import Element
from tools.files.source import Source

_MAX_FORMS = 6
_MAX_FIELDS = 30
_MAX_OPTIONS = 12
_MAX_VALUE_CHARS = 120
_CONTROLS = ("input", "select", "textarea", "button")

Form = dict[str, Any]


def find_forms(root: Element, absolute: Callable[[str], str]) -> dict[Element, Form]:
    """Return each form that has named fields: its `method`, `action`, default `data`, `options`, `types`."""
    by_id = {form.get("id"): form for form in root.iter("form") if form.get("id")}
    forms: dict[Element, Form] = {}
    last = None
    for element in root.iter("form", *_CONTROLS):
        if element.tag == "form":
            last = element
        elif element.get("name") and element.get("disabled") is None:
            owner = by_id.get(element.get("form"), next(element.iterancestors("form"), None))
            if owner is None and last is not None and last.getparent().tag in ("table", "tbody", "tr"):
                owner = last  # old pages open a form between rows, and the parser closes it early
            if owner is not None and element.get("type", "").lower() not in ("reset", "button"):
                _add_field(forms.setdefault(owner, _new_form(owner, absolute)), element)
    return forms


def describe_forms(forms: list[Form], source: Source) -> Iterator[str]:
    """Yield a line for each form. If anything is left out, save all of it as JSON and say where."""
    lines = list(dict.fromkeys(map(form_line, forms)))
    yield from lines[:_MAX_FORMS]
    if len(lines) > _MAX_FORMS or any("…" in line for line in lines):
        path = source.save("forms.json", [json.dumps(forms, indent=1).encode()])
        yield f"[All {len(forms)} in full, as JSON with method, action, data and options: {path.as_posix()}]"


def form_line(form: Form) -> str:
    fields = []
    for name, kind in form["types"].items():
        value = form["data"].get(name)
        options = [
            _short(option) + (f" {label[:40]}" if label and label != option else "")
            for option, label in form["options"].get(name, {}).items()
        ]
        about = ": ".join(filter(None, (kind if kind != "text" else "", _join(options, _MAX_OPTIONS, " | "))))
        fields.append(name + ("" if value is None else f"={_short(value)}") + (about and f" ({about})"))
    return f"[Form: {form['method']} {form['action']} with {_join(fields, _MAX_FIELDS, ', ')}]"


def _new_form(element: Element, absolute: Callable[[str], str]) -> Form:
    method = "POST" if element.get("method", "").lower() == "post" else "GET"
    action = absolute(element.get("action", "").strip()).partition("#")[0]
    action = action.partition("?")[0] if method == "GET" else action  # the fields replace the query
    return {"method": method, "action": action, "data": {}, "options": {}, "types": {}}


def _add_field(form: Form, element: Element) -> None:
    name = element.get("name")
    kind = {"input": element.get("type", "text").lower(), "button": "submit"}.get(element.tag, element.tag)
    form["types"][name] = kind
    chosen = [element.text_content() if kind == "textarea" else element.get("value", "")]
    if kind == "select":
        options = {option: option.get("value", _label(option)) for option in element.iter("option")}
        form["options"][name] = {value: _label(option) for option, value in options.items()}
        chosen = [value for option, value in options.items() if option.get("selected") is not None]
        chosen = chosen or ([] if element.get("multiple") is not None else [*options.values()][:1])
    elif kind in ("radio", "checkbox", "submit"):
        value = element.get("value", "" if kind == "submit" else "on")
        form["options"].setdefault(name, {})[value] = _label(element) or " ".join(
            (element.tail or "").split()
        )
        chosen = [value] if element.get("checked") is not None else []
    for value in chosen:
        earlier = form["data"].get(name)
        several = [*earlier, value] if isinstance(earlier, list) else [earlier, value]
        form["data"][name] = value if earlier is None else several


def _label(element: Element) -> str:
    return " ".join(element.text_content().split())


def _short(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _MAX_VALUE_CHARS else f"{text[:20]}…"


def _join(items: list[str], limit: int, separator: str) -> str:
    return separator.join(items[:limit] + ([f"… {len(items) - limit} more"] if len(items) > limit else []))
