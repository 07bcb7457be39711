import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vouchflow.base.errors import InvalidError
from vouchflow.cli.batch.results import cell
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.json_rows import JsonRows
from vouchflow.cli.inputs.lines import LONGEST_ROW, json_lines
from vouchflow.cli.inputs.sheets import Sheet

PROPERTIES = {
    "customerName": {"type": "string"},
    "zip": {"type": "string"},
    "amount": {"type": "number"},
    "count": {"type": "integer"},
    "urgent": {"type": "boolean"},
    "due": {"type": "string", "format": "date"},
    "team": {"enum": ["billing", "technical"]},
    "tags": {"type": "array"},
    "size": {"anyOf": [{"$ref": "#/$defs/size"}, {"type": "null"}]},
}
FIELDS = Fields(
    {"inputSchema": {"properties": PROPERTIES, "$defs": {"size": {"type": "integer"}}}, "steps": []}
)
CLEAN = [
    {"customerName": "Müller, Ada", "zip": "01234", "amount": 1234.5},
    {"customerName": "Bob", "zip": "99", "amount": 0.125},
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows.csv"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="module")
def read(saved):
    """Each row's values, or its fault."""
    return lambda content, fields=FIELDS: [row.fault or row.values for row in Sheet(saved(content), fields)]


@pytest.mark.parametrize(
    "text",
    [
        'customerName,zip,amount\n"Müller, Ada",01234,1234.5\nBob,99,0.125',
        '\ufeffcustomerName,zip,amount\r\n"Müller, Ada",01234,1234.5\r\nBob,99,0.125\r\n',
        "customerName;zip;amount\rMüller, Ada;01234;1.234,50\rBob;99;0,125\r",
        "```csv\ncustomerName|zip|amount\nMüller, Ada|01234|1234.5\nBob|99|0.125\n```",
        "sep=;\ncustomerName;zip;amount\nMüller, Ada;01234;1 234,50 €\nBob;99;0,125",
        "Customer Name\tZIP\t Amount \nMüller, Ada\t01234\t$1,234.50\nBob\t99\t0.125",
        'Orders,,\nAmount,in euros,\n\ncustomer_name,zip,amount,\n,,\n"Müller, Ada",01234,1234.5,\n\nBob,99,.125\n,,',
        'amount, customerName, zip\n1234.5, "Müller, Ada" , ="01234"\n0.125 , Bob, 99',
        ',customerName,zip,amount,Notes\n0,"Müller, Ada",01234,1234.5,x\n1,Bob,99,0.125,',
        'customerName,zip,amount\n"Müller, Ada",01234,1234.5\n\ufeffcustomerName,zip,amount\nBob,99,0.125',
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_rows(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("zip;amount\n1;1.200\n2;0,5", [1200, 0.5]),
        ("zip;amount\n1;1,200\n2;0,5", [1.2, 0.5]),
        ('zip,amount\n1,"1,200"\n2,0.5', [1200, 0.5]),
        ("zip,amount\n1,3.141\n2,(7)\n3,1e3", [3.141, -7, 1000]),
        ('zip,count\n1,"1,200"\n2,3.0\n3,9007199254740993', [1200, 3, 9007199254740993]),
        ("zip;count\n1;1,300E+03\n2;1.300E+03", [1300, 1300]),
        ("zip;amount\n1;1.250e-02\n2;0,5", [0.0125, 0.5]),
        ("zip,urgent\n1,TRUE\n2,no\n3,WAHR\n4,0", [True, False, True, False]),
        ("zip,due\n1,04/03/2027\n2,25/03/2027", ["2027-03-04", "2027-03-25"]),
        ("zip,due\n1,3/4/2027\n2,3/25/2027 0:00", ["2027-03-04", "2027-03-25"]),
        ('zip,due\n1,04.03.2027\n2,4-Mar-2027\n3,"March 4th, 2027"\n4,2027/3/4', ["2027-03-04"] * 4),
        ("zip,team\n1,Billing", ["billing"]),
        ('zip,tags\n1,"[""oak""]"', [["oak"]]),
        ("zip,size\n1,7\n2,null", [7, None]),
    ],
)
def test_a_cell_takes_its_inputs_type(read, text, values):
    assert [list(row.values())[1] for row in read(text)] == values


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("zip;amount\n1;1.200", "amount: '1.200' could be 1200 or 1.200."),
        ('zip,amount\n1,"1,200"', "could be 1200 or 1.200"),
        ("zip;amount\n1;1,200\n2;0,5\n3;0.5", "could be 1200 or 1.200"),
        ("zip,amount\n1,12%", "percentage"),
        ("zip,amount\n1,NaN", "not a number"),
        ("zip,amount\n1,1e999", "amount"),
        ("zip,count\n1,2.5", "not a whole number"),
        ("zip,due\n1,03/04/2027", "day or its month first"),
        ("zip,due\n1,31.02.2027", "not a date"),
        ("zip,urgent\n1,maybe", "not true or false"),
        ("zip,tags\n1,oak", "must be JSON"),
        ("zip,amount\nTotal,12.5", "looks like a total"),
        ("zip,amount,due\nTotal,12.5,\nExported on Monday", "looks like a total"),
        ("zip,amount,due\nExported on Monday", "looks like a note"),
        ("zip,amount\n1,2,5", "3 cells and the header 2"),
        ('zip,customerName\n1,"6" pipe"', "quotation mark"),
    ],
)
def test_a_cell_that_is_wrong_or_ambiguous_is_never_guessed(read, text, fault):
    assert fault in read(text)[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "is empty"),
        ("a,b\n1,2", "no header that names the workflow's inputs"),
        ("team\nbilling\nteam, technical\nbilling", "Line 1 or line 3 could be the header"),
        ("zip,ZIP\n1,2", "two columns for 'zip'"),
        ("customerName\nMüller".encode("cp1252"), "not UTF-8"),
        ("zip\n1".encode("utf-16"), "not UTF-8"),
        ("zip,amount\n" + 'a","b\n' * 200, "Too many rows are broken"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_whole(read, content, message):
    with pytest.raises(InvalidError, match=message):
        read(content)


def test_a_required_input_needs_a_column_or_another_source(saved):
    fields = Fields({"inputSchema": {"properties": PROPERTIES, "required": ["amount"]}, "steps": []})

    with pytest.raises(InvalidError, match="no column for amount"):
        Sheet(saved("zip\n1"), fields)
    assert [row.values for row in Sheet(saved("zip\n1"), fields, {"amount"})] == [{"zip": "1"}]


def test_one_column_has_no_separator(read):
    assert read('Customer name\nA, B; C\n"D, E"') == [{"customerName": "A, B; C"}, {"customerName": "D, E"}]


def test_a_title_may_be_an_inputs_name(read):
    assert read("Team\n\nteam,notes\nbilling,x") == [{"team": "billing"}]


def test_without_a_schema_the_templates_name_the_columns(read):
    fields = Fields({"steps": [{"input": {"prompt": "{{input.firstName}}"}}]})

    assert read("People\nFirst Name,Age\nAda,036", fields) == [{"firstName": "Ada", "Age": "036"}]


def test_broken_rows_keep_their_lines_and_swallow_no_others(saved):
    text = f'zip,customerName\n1,"two\nlines"\n2,"open\n3,c\n4,{"x" * LONGEST_ROW}\n5,e'

    rows = [(row.line, row.values.get("zip")) for row in Sheet(saved(text), FIELDS)]

    assert rows == [(2, "1"), (4, None), (5, "3"), (6, None), (7, "5")]


def test_json_lines_report_each_bad_line(saved):
    lines = [
        '\ufeff{"a": "x\u2028y"}',
        "",
        "{",
        "[1]",
        '{"a": 1, "a": 2}',
        " " * LONGEST_ROW + "  {}",
        '{"a": 7}',
    ]

    rows = list(json_lines(saved("\r\n".join(lines))))

    assert [(row.line, row.values) for row in rows if not row.fault] == [
        (1, {"a": "x\u2028y"}),
        (7, {"a": 7}),
    ]
    assert [row.line for row in rows if row.fault] == [3, 4, 5, 6]
    with pytest.raises(InvalidError, match="must be JSON Lines"):
        list(json_lines(saved(json.dumps([{"a": 1}], indent=2))))


def test_json_lines_take_the_types_of_the_inputs_too(saved):
    lines = [
        '{"Customer Name": " Ada ", "amount": "1234.5", "due": "25/03/2027", "id": 7}',
        '{"amount": "n/a"}',
    ]

    good, bad = JsonRows(saved("\n".join(lines)), FIELDS)

    assert good.values == {"customerName": " Ada ", "amount": 1234.5, "due": "2027-03-25"}
    assert good.carried == {"id": 7}
    assert (bad.line, bad.fault) == (2, "amount: 'n/a' is not a number.")


def test_json_lines_that_name_no_input_are_refused(saved):
    with pytest.raises(InvalidError, match="no key that names one of the workflow's inputs"):
        JsonRows(saved('{"input": {"zip": "1"}}'), FIELDS)


_TEXT = st.text(" \n,;\t|\"'=a0é京", min_size=1).map(str.strip).filter(lambda text: text and text[0] != "=")
_ROWS = st.lists(
    st.fixed_dictionaries(
        {"customerName": _TEXT, "count": st.integers()},
        optional={
            "amount": st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
            "urgent": st.booleans(),
        },
    ),
    min_size=1,
    max_size=6,
)


@given(
    rows=_ROWS,
    columns=st.permutations(["customerName", "count", "amount", "urgent"]),
    separator=st.sampled_from(",;\t|"),
    decimal_mark=st.sampled_from(".,"),
    newline=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    preamble=st.sampled_from(["", "\ufeff", "A title, with a comma\n\n"]),
    spell=st.sampled_from([str, str.upper, " {} ".format]),
)
def test_any_rows_survive_any_way_of_saving(
    read, rows, columns, separator, decimal_mark, newline, quoting, preamble, spell
):
    def written(value):
        return f"{value:.2f}".replace(".", decimal_mark) if isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting)
    writer.writerow(map(spell, columns))
    writer.writerows([written(row.get(column)) for column in columns] for row in rows)

    assert read(preamble + text.getvalue()) == rows


@settings(max_examples=300)
@given(body=st.text('",;\n\r\x00 a1.-e/[', max_size=60))
def test_any_text_gives_rows_in_order_and_never_a_crash(saved, body):
    path = saved(f"zip,amount,due,tags\n{body}")

    for rows in (Sheet(path, FIELDS), json_lines(path)):
        lines = [row.line for row in rows]
        assert lines == sorted(set(lines))


@given(lead=st.text(" \t\r\n\x00\xa0", max_size=2), start=st.sampled_from("=+-@＝"), rest=st.text(max_size=5))
def test_no_text_that_is_written_starts_a_formula(lead, start, rest):
    assert cell(lead + start + rest) == f"'{lead}{start}{rest}"


def test_other_cells_are_written_as_they_are():
    assert [cell(value) for value in ("01234", "a=b", -1.5, None, ["=x"])] == [
        "01234",
        "a=b",
        "-1.5",
        "",
        '["=x"]',
    ]
