"""Takes a step's code apart, so that evidence.py can tell where its values came from."""

import ast
import re
from dataclasses import dataclass

_LOOPS = (ast.For, ast.While, ast.comprehension)
_LARGEST_NUMBER = 1e30
_TWO_LETTERS_OR_DIGITS = re.compile(r"\w\w")
_FORMAT_OR_PATTERN = re.compile(r"%\w|\\\w|\{|^\.\d")  # %d, \d+, {} or .2f


@dataclass(frozen=True)
class CodeParts:
    """What a step's code is made of."""

    values: list[str | float]
    """The numbers and the texts that were typed into it, without labels, patterns and parameters."""
    constants: dict[str, object]
    """The variables that are set to a typed value, as in `year = 1987`."""
    assigned: set[str]
    used: set[str]
    called: set[str]
    has_loop: bool
    computes_answer: bool
    """False for `final_answer("Oslo")`, and true for `final_answer(67 + 54)`."""

    @classmethod
    def of(cls, source: str) -> "CodeParts":
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError, RecursionError):
            nodes = []
        values = []
        constants: dict[str, object] = {}
        assigned = set()
        used = set()
        called = set()
        not_data = _labels_and_parameters(nodes)
        computes_answer = True
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], ast.Constant(int(value) | float(value) | str(value))):
                    if _is_data(value):
                        constants[name] = value
                case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.arg(name):
                    assigned.add(name)
                case ast.alias(name, other_name):
                    assigned.add(other_name or name)
                case ast.Name(name):
                    used.add(name)
                case ast.Call(ast.Name("final_answer")):
                    computes_answer = not _is_written_out(node)
                case ast.Call(ast.Name(name)):
                    called.add(name)
                case ast.Constant(int(value) | float(value) | str(value)) if node not in not_data:
                    if _is_data(value):
                        values.append(value)
        has_loop = any(isinstance(node, _LOOPS) for node in nodes)
        return cls(values, constants, assigned, used, called, has_loop, computes_answer)


def _labels_and_parameters(nodes: list[ast.AST]) -> set[ast.AST]:
    """Return the typed values that claim no fact: a printed label, a factor, and the numbers in a loop."""
    found: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.JoinedStr(parts) | ast.Call(ast.Name("print"), [_, _, *_] as parts):
                found.update(parts)
            case ast.BinOp(_, ast.Mult() | ast.Div(), ast.Constant(float()) as factor):  # metres * 3.28084
                found.add(factor)
            case ast.Call(ast.Name("range"), limits):
                found.update(limits)
            case ast.For() | ast.While() | ast.GeneratorExp() | ast.ListComp():
                for part in ast.walk(node):
                    if isinstance(part, ast.BinOp):
                        found.update((part.left, part.right))
    return found


def _is_written_out(call: ast.Call) -> bool:
    """Whether a call's arguments are values and lists of values, with nothing to work out."""
    try:
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
            ast.literal_eval(argument)
    except (ValueError, TypeError):
        return False
    return True


def _is_data(value: str | float) -> bool:
    """Whether a typed value could be a fact. A separator, a format such as `%d` and True could not."""
    if isinstance(value, str):
        return bool(_TWO_LETTERS_OR_DIGITS.search(value)) and not _FORMAT_OR_PATTERN.search(value)
    return not isinstance(value, bool) and value < _LARGEST_NUMBER
