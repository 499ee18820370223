"""YAML as plain data, with the line of each value. Nothing in it is ever constructed or run.

Every scalar but null stays text, and the field that takes it says what it is. YAML's own guesses would turn
the level `no` into false, and the reference `4.20` into 4.2.
"""

import yaml

from sgieval.limits import MAX_NESTING, MAX_RUBRIC_VALUES

_PLAIN = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_PLAIN + name for name in "str int float bool null seq map timestamp merge value".split()}


class BadYaml(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def read_yaml(text: str) -> tuple[object, dict[str, int]]:
    """The value, and the line of each place in it, such as `criteria.0.weight`."""
    try:
        # An editor may leave a last `---`, which opens an empty document.
        roots = [root for root in yaml.compose_all(text, yaml.SafeLoader) if root and root.value]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise BadYaml(mark.line + 1 if mark else 1, _explain(error)) from None
    except yaml.reader.ReaderError as error:
        raise BadYaml(text.count("\n", 0, error.position) + 1, "it holds a control character") from None
    except RecursionError:
        raise BadYaml(1, f"it is nested more than {MAX_NESTING} levels deep") from None
    if len(roots) > 1:
        raise BadYaml(roots[1].start_mark.line + 1, "a second document starts. Keep one rubric to a file")
    walk = _Walk()
    return walk.value(roots[0], ()) if roots else None, walk.lines


def _explain(error: yaml.MarkedYAMLError) -> str:
    problem = " ".join(filter(None, [error.context, error.problem]))
    advice = {
        "'\\t'": "Indent with spaces, not tabs",
        "mapping values are not allowed": "Check the indentation, and quote any text that holds a colon",
        "unknown escape": "Put text that holds a backslash in single quotes",
    }
    return ". ".join(
        [f"it is not valid YAML: {problem}", *(how for sign, how in advice.items() if sign in problem)]
    )


class _Walk:
    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self._values = 0

    def value(self, node: yaml.Node, place: tuple[str, ...]) -> object:
        line = node.start_mark.line + 1
        self.lines.setdefault(".".join(place).lower(), line)
        self._values += 1
        if self._values > MAX_RUBRIC_VALUES or len(place) > MAX_NESTING:
            limits = f"{MAX_RUBRIC_VALUES:,} values or {MAX_NESTING} levels"
            raise BadYaml(line, f"with its aliases filled in, it has more than {limits}")
        if node.tag not in _PLAIN_TAGS:
            raise BadYaml(
                line, f"the tag {node.tag.replace(_PLAIN, '!!'):.80} is not allowed. A rubric is plain data"
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, str(number))) for number, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        return None if node.tag == _PLAIN + "null" else node.value

    def _mapping(self, node: yaml.MappingNode, place: tuple[str, ...]) -> dict[str, object]:
        own: dict[str, object] = {}
        merged: dict[str, object] = {}
        for key, item in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise BadYaml(line, "a key should be a word. Put quotes around text that starts with { or [")
            if key.value in own:
                raise BadYaml(line, f"{key.value:.80} is given twice. A new criterion starts with a dash")
            self.lines[".".join((*place, key.value)).lower()] = line
            value = self.value(item, (*place, key.value))
            if key.tag != _PLAIN + "merge":
                own[key.value] = value
                continue
            for each in value if isinstance(value, list) else [value]:
                if not isinstance(each, dict):
                    raise BadYaml(line, "<< takes a mapping")
                merged = each | merged
        return merged | own
