"""However a file is laid out, each row that was written is read, or is refused where it stands."""

import csv
import io
import json

from hypothesis import given
from hypothesis import strategies as st

from sgieval.batch.sources import text_rows
from sgieval.errors import InvalidSubmission
from sgieval.rubrics.rows.intake import COLUMNS
from sgieval.rubrics.written.yaml_text import BadYaml, read_yaml

PIECES = [
    *'" , ; | { } [ ] : # \\ µ a 7 - & * ! > %'.split(),
    " ",
    "\t",
    "\n",
    "\nid,response,reference\n",
    "}, {",
]
pieces = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
cells = pieces.map("<{}>".format)
tables = st.lists(st.fixed_dictionaries({"response": cells, "reference": cells}), min_size=1, max_size=5)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
ARRAYS = [
    json.dumps,
    lambda rows: json.dumps(rows, indent=2),
    lambda rows: json.dumps(rows, indent=2).replace("},\n  {", "}, {"),
    lambda rows: "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]",
    lambda rows: "[\n  " + ", ".join(map(json.dumps, rows)) + "\n]",
]


def read(text, suffix, encoding="utf-8"):
    return [
        row for _, row in text_rows(io.BufferedReader(io.BytesIO(text.encode(encoding))), suffix, COLUMNS)
    ]


@given(
    tables,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "Run 7\n\n"]),
    encodings,
)
def test_a_table_is_read_as_it_was_written(rows, separator, end, title, encoding):
    writer = csv.DictWriter(text := io.StringIO(), rows[0], delimiter=separator, lineterminator=end)
    writer.writeheader(), writer.writerows(rows)
    assert read(title + text.getvalue(), ".csv", encoding) == rows


@given(tables, st.sampled_from([*ARRAYS, lambda rows: "\r\n".join(map(json.dumps, rows))]), encodings)
def test_json_is_read_as_it_was_written(rows, layout, encoding):
    assert read(layout(rows), "", encoding) == rows


@given(
    st.lists(st.permutations(["id", "rubric", "response"]), min_size=2, max_size=5),
    st.integers(0, 4),
    st.sampled_from(['"a "b" c"', '"open', "", '"a",,', "a"]),
    st.sampled_from(ARRAYS),
)
def test_a_broken_row_of_an_array_costs_no_other(orders, place, fault, layout):
    rows = [{key: f"{key} {number}" for key in keys} for number, keys in enumerate(orders)]
    place %= len(rows)
    found = read(layout(rows).replace(f'"response {place}"', fault), ".json")
    assert isinstance(found.pop(place), InvalidSubmission)
    assert found == rows[:place] + rows[place + 1 :]


@given(
    st.sampled_from(["", "id,response\n", "[", '{"response": ']),
    pieces,
    st.sampled_from(["", ".csv", ".json"]),
)
def test_any_text_gives_rows_or_refusals(start, text, suffix):
    assert all(
        json.dumps(row) for row in read(start + text, suffix) if not isinstance(row, InvalidSubmission)
    )


@given(pieces, pieces)
def test_any_yaml_is_plain_data_or_is_refused_at_a_line(one, other):
    text = f"name: {one}\ncriteria:\n  - {other}"
    try:
        json.dumps(read_yaml(text)[0])
    except BadYaml as error:
        assert 1 <= error.line <= text.count("\n") + 2
