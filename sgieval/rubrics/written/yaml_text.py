"""YAML as plain data, with the line of each value. Nothing in it is ever constructed or run.

Every scalar but null stays text, and the field that takes it says what it is. YAML's own guesses would turn
the level `no` into false, and the reference `4.20` into 4.2.
"""

import re
from typing import Any

import yaml

from sgieval.limits import MAX_NESTING, MAX_RUBRIC_BYTES, MAX_RUBRIC_VALUES

_PLAIN = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_PLAIN + name for name in "str int float bool null seq map timestamp merge value".split()}
_CUT_AT_NUMBER = re.compile(r" +#(?:\d| ?of\b)")
_CUT_IN_SENTENCE = re.compile(r"(?<![.!?]) +#[^\s#]")
_KEY_CHARS = 40
"""Of each key in the name of a place."""


class BadYaml(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class _Loader(yaml.SafeLoader):
    """It stops at the limit, since composing a whole megabyte would take half a minute."""

    _nodes = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        self._nodes += not isinstance(parent, yaml.MappingNode) or index is not None  # A key is no value.
        if self._nodes > MAX_RUBRIC_VALUES:
            raise BadYaml(self.line + 1, f"it has more than {MAX_RUBRIC_VALUES:,} values")
        return super().compose_node(parent, index)


def read_yaml(text: str) -> tuple[object, dict[str, int]]:
    """The value, and the line of each place in it, such as `criteria.0.weight`."""
    try:
        # An editor may leave a last `---`, which opens an empty document.
        roots = [root for root in yaml.compose_all(text, _Loader) if root and root.value]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise BadYaml(mark.line + 1 if mark else 1, _explain(error)) from None
    except yaml.reader.ReaderError as error:
        raise BadYaml(text.count("\n", 0, error.position) + 1, "it holds a control character") from None
    except RecursionError:
        raise BadYaml(1, f"it is nested more than {MAX_NESTING} levels deep") from None
    if len(roots) > 1:
        raise BadYaml(roots[1].start_mark.line + 1, "a second document starts. Keep one to a file")
    walk = _Walk(text)
    return walk.value(roots[0], ()) if roots else None, walk.lines


def _explain(error: yaml.MarkedYAMLError) -> str:
    problem = " ".join(filter(None, [error.context, error.problem]))
    advice = {
        "'\\t'": "Use spaces, not tabs",
        "mapping values are not allowed": "Check the indentation, and quote any text that holds a colon",
        "unknown escape": "Put text that holds a backslash in single quotes",
    }
    return ". ".join(
        [f"it is not valid YAML: {problem}", *(how for sign, how in advice.items() if sign in problem)]
    )


class _Walk:
    def __init__(self, text: str) -> None:
        self.lines: dict[str, int] = {}
        self._text, self._values, self._spare_chars = text, 0, len(text) + MAX_RUBRIC_BYTES

    def value(self, node: yaml.Node, place: tuple[str, ...]) -> object:
        line = node.start_mark.line + 1
        self.lines.setdefault(".".join(place).lower(), line)
        self._values += 1
        if self._values > MAX_RUBRIC_VALUES or len(place) > MAX_NESTING:
            limits = f"{MAX_RUBRIC_VALUES:,} values or {MAX_NESTING} levels"
            raise BadYaml(line, f"with its aliases filled in, it has more than {limits}")
        if isinstance(node, yaml.ScalarNode):
            self._check_text(node, line)
        if node.tag not in _PLAIN_TAGS:
            raise BadYaml(
                line, f"the tag {node.tag.replace(_PLAIN, '!!'):.80} is not allowed. A rubric is plain data"
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, str(number))) for number, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        return None if node.tag == _PLAIN + "null" else node.value

    def _check_text(self, node: yaml.ScalarNode, line: int) -> None:
        self._spare_chars -= len(node.value)
        if self._spare_chars < 0:
            raise BadYaml(line, f"its aliases add more than {MAX_RUBRIC_BYTES // 2**20} MiB")
        cuts = [_CUT_AT_NUMBER, *[_CUT_IN_SENTENCE] * (" " in node.value)]
        if (
            node.style is None
            and node.value
            and any(cut.match(self._text, node.end_mark.index) for cut in cuts)
        ):
            raise BadYaml(line, "# starts a comment, which may cut this text. Put the text in quotes")

    def _mapping(self, node: yaml.MappingNode, place: tuple[str, ...]) -> dict[str, object]:
        own: dict[str, object] = {}
        merged: dict[str, object] = {}
        for key, item in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise BadYaml(line, "a key should be a word. Put quotes around text that starts with { or [")
            if key.value in own:
                raise BadYaml(line, f"{key.value:.80} is given twice. A new criterion starts with a dash")
            if key.value.startswith("\xa0"):
                raise BadYaml(
                    line, "it is indented with non-breaking spaces, as from a web page. Use plain ones"
                )
            self._check_text(key, line)
            inner = (*place, key.value[:_KEY_CHARS])
            self.lines[".".join(inner).lower()] = line
            value = self.value(item, inner)
            if key.tag != _PLAIN + "merge":
                own[key.value] = value
                continue
            for each in value if isinstance(value, list) else [value]:
                if not isinstance(each, dict):
                    raise BadYaml(line, "<< takes a mapping")
                merged.update({name: item for name, item in each.items() if name not in merged})
        return merged | own
