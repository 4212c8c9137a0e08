"""Describe a page's forms, with all that is needed to send them from code."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from tools.files.html.elements import collapse_spaces, join_url
from tools.files.input_file import InputFile
from tools.files.package import Element

_CONTROL_TAGS = ("input", "select", "textarea", "button")

# How much is shown. The rest is in a file.
_MAX_FORMS = 6
_MAX_FIELDS = 30
_MAX_OPTIONS = 12
_MAX_LABEL_CHARS = 40
_MAX_VALUE_CHARS = 120
_CUT_VALUE_CHARS = 20


@dataclass
class WebForm:
    """A form as a browser would send it. The three dicts go by the names of its fields."""

    method: str
    action: str
    data: dict[str, str | list[str]] = field(default_factory=dict)
    """What is sent if nobody changes anything."""
    options: dict[str, dict[str, str]] = field(default_factory=dict)
    """For a field that offers a choice, the label of each value."""
    types: dict[str, str] = field(default_factory=dict)

    def add_field(self, control: Element) -> None:
        name = control.get("name")
        kind = _kind_of(control)
        self.types[name] = kind
        if kind == "select":
            self._add_select(name, control)
        elif kind in ("radio", "checkbox", "submit"):
            self._add_choice(name, control, kind)
        elif kind == "textarea":
            self._add_default(name, control.text_content())
        else:
            self._add_default(name, control.get("value", ""))

    def _add_select(self, name: str, select: Element) -> None:
        labels = {}
        selected = []
        for option in select.iter("option"):
            label = collapse_spaces(option.text_content())
            value = option.get("value", label)
            labels[value] = label
            if option.get("selected") is not None:
                selected.append(value)
        self.options[name] = labels
        if not selected and select.get("multiple") is None:
            selected = list(labels)[:1]  # a browser chooses the first
        for value in selected:
            self._add_default(name, value)

    def _add_choice(self, name: str, control: Element, kind: str) -> None:
        """Add a radio button, a checkbox or a submit button, which is one of the options under its name."""
        default_value = "" if kind == "submit" else "on"
        value = control.get("value", default_value)
        label = collapse_spaces(control.text_content()) or collapse_spaces(control.tail or "")
        self.options.setdefault(name, {})[value] = label
        if control.get("checked") is not None:
            self._add_default(name, value)

    def _add_default(self, name: str, value: str) -> None:
        """Add a value to `data`. A name that is sent several times gets a list."""
        earlier = self.data.get(name)
        if earlier is None:
            self.data[name] = value
        elif isinstance(earlier, list):
            earlier.append(value)
        else:
            self.data[name] = [earlier, value]

    def line(self) -> str:
        """Return the form as one line, such as `[Form: GET https://example.org/find with q='']`."""
        fields = [self._field_text(name) for name in self.types]
        return f"[Form: {self.method} {self.action} with {_join_first(fields, _MAX_FIELDS, ', ')}]"

    def _field_text(self, name: str) -> str:
        """Return a field with its default, its type and its options: `size='s' (select: 's' Small | 'l')`."""
        text = name
        if name in self.data:
            text += f"={_short_repr(self.data[name])}"

        details = []
        if self.types[name] not in ("text", ""):
            details.append(self.types[name])
        if labels := self.options.get(name):
            options = [_option_text(value, label) for value, label in labels.items()]
            details.append(_join_first(options, _MAX_OPTIONS, " | "))
        if details:
            text += f" ({': '.join(details)})"
        return text


def find_forms(root: Element, page_url: str, base_url: str) -> dict[Element, WebForm]:
    """Return each form that has named fields, by its element."""
    forms_by_id = {form.get("id"): form for form in root.iter("form") if form.get("id")}
    forms: dict[Element, WebForm] = {}
    latest_form = None
    for element in root.iter("form", *_CONTROL_TAGS):
        if element.tag == "form":
            latest_form = element
        elif _is_sent(element):
            owner = _owner(element, forms_by_id, latest_form)
            if owner is None:
                continue
            if owner not in forms:
                forms[owner] = _empty_form(owner, page_url, base_url)
            forms[owner].add_field(element)
    return forms


def describe_forms(forms: list[WebForm], source: InputFile) -> Iterator[str]:
    """Yield a line for each form. If anything is left out, save all of it as JSON and say where."""
    lines = list(dict.fromkeys(form.line() for form in forms))
    yield from lines[:_MAX_FORMS]
    if len(lines) > _MAX_FORMS or any("…" in line for line in lines):
        in_full = json.dumps([asdict(form) for form in forms], indent=1)
        path = source.save("forms.json", [in_full.encode()])
        yield f"[All {len(forms)} in full, as JSON with method, action, data and options: {path.as_posix()}]"


def _is_sent(control: Element) -> bool:
    """Return whether a control can add anything to what its form sends."""
    if not control.get("name") or control.get("disabled") is not None:
        return False
    return control.get("type", "").lower() not in ("reset", "button")


def _owner(control: Element, forms_by_id: dict[str, Element], latest_form: Element | None) -> Element | None:
    """Return the form element that a control belongs to, if any."""
    if control.get("form") in forms_by_id:
        return forms_by_id[control.get("form")]
    around = next(control.iterancestors("form"), None)
    if around is not None:
        return around
    # Old pages open a form between a table's rows, and the parser closes it early.
    if latest_form is not None and latest_form.getparent().tag in ("table", "tbody", "tr"):
        return latest_form
    return None


def _empty_form(element: Element, page_url: str, base_url: str) -> WebForm:
    url = page_url
    if action := element.get("action", "").strip():
        url = join_url(base_url, action)
    url = url.partition("#")[0]
    if element.get("method", "").lower() == "post":
        return WebForm("POST", url)
    return WebForm("GET", url.partition("?")[0])  # the fields replace the query


def _kind_of(control: Element) -> str:
    if control.tag == "input":
        return str(control.get("type", "text").lower())
    if control.tag == "button":
        return "submit"
    return str(control.tag)


def _option_text(value: str, label: str) -> str:
    if label and label != value:
        return f"{_short_repr(value)} {label[:_MAX_LABEL_CHARS]}"
    return _short_repr(value)


def _short_repr(value: object) -> str:
    text = repr(value)
    if len(text) > _MAX_VALUE_CHARS:
        return f"{text[:_CUT_VALUE_CHARS]}…"
    return text


def _join_first(items: list[str], limit: int, separator: str) -> str:
    """Join the first `limit` items, and say how many more there are."""
    shown = items[:limit]
    if len(items) > limit:
        shown.append(f"… {len(items) - limit} more")
    return separator.join(shown)
