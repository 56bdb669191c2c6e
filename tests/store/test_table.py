import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.population import row
from toolgap.core.episode import Episode
from toolgap.core.errors import ToolgapError
from toolgap.core.printable import printable
from toolgap.core.row import Row
from toolgap.store.export import WRITERS
from toolgap.store.table import read_table

CSV = "id,model,status,tc_safe,input_tokens,cost_usd\na,café,completed,true,1200,0.5\nb,m,completed,false,,\n"
RECORDS = [
    {
        "id": "a",
        "model": "café",
        "status": "completed",
        "tc_safe": True,
        "input_tokens": 1200,
        "cost_usd": 0.5,
    },
    {"id": "b", "model": "m", "status": "completed", "tc_safe": False},
]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
ROWS = [Row(**record) for record in RECORDS]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "results.json"  # the content decides, never the name

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read


def exported(form, rows):
    output = io.BytesIO()
    WRITERS[form](
        [(item, Episode(id="", kind="trace", status="empty", messages=())) for item in rows], output
    )
    return output.getvalue()


@pytest.mark.parametrize("form", WRITERS)
def test_an_export_reads_back(read, form):
    rows = [
        row(False, True, model="=cmd()", source='\'a, "b"\nc', rules=("x,y", "z"), cost_usd=1e-7, repeat=0),
        row(None, error='-1\n{"error": "a;b"}', prompt="none", scenario="007"),
    ]
    table = read(exported(form, rows))
    assert (table.rows, table.problems, table.notes) == (rows, [], [])


@given(st.text(min_size=1).map(printable).filter(lambda name: name == name.strip()))
def test_any_name_survives_csv(read, name):
    assert read(exported("csv", [row(model=name)])).rows[0].model == name


@pytest.mark.parametrize("text", [CSV, JSONL, json.dumps(RECORDS), json.dumps(RECORDS, indent=2)])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_encodings_and_line_ends(read, text, save):
    table = read(save(text))
    assert (table.rows, table.problems) == (ROWS, [])


@pytest.mark.parametrize(
    "text",
    [
        "Results by model;;\n;;\nID;Model;Status;TC-safe;Input tokens;Cost USD\n"
        "a;café;Completed;WAHR;1.200;0,5\n;;;;;\nb;m;completed;FALSE;;\n",
        CSV.replace(",", "\t"),
        CSV + "Total,,,1,1200,0.5\n",
        "sep=|\n" + CSV.replace(",", " | "),
        CSV.replace("true", "1").replace("false,,", "0,NA,NaN").replace("1200,0.5", '"1,200",$0.50'),
        CSV.replace("\nb,", "\n" + CSV.splitlines()[0] + "\nb,"),
        "".join(f"{number or ''},{line},\n" for number, line in enumerate(CSV.splitlines())),
    ],
)
def test_tables_saved_by_other_programs(read, text):
    table = read(text)
    assert (table.rows, table.problems) == (ROWS, [])


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (CSV + "c,m,compl", ":4: 3 cells"),
        (CSV + 'c,m,completed,true,1,"0', ":4: not valid CSV"),
        (CSV + "c,m,completed,maybe,,\n", ":4: tc_safe is 'maybe'"),
        (CSV + "c,m,eror,true,,\n", ":4: status is 'eror'. Did you mean 'error'?"),
        (CSV + "c,m,completed,true,-1,\n", ":4: input_tokens"),
        (CSV + "c,m,x,completed,true,1,1\n", ":4: 7 cells"),
        (JSONL + '{"id": "c", "tc_sa', ":3: not valid JSON"),
        ((JSONL + '{"id": "é').encode()[:-1], ":3: not valid JSON"),
        ('fe": true}\n' + JSONL, ":1: not valid JSON"),
        (JSONL + "[1]\n", ":3: not a JSON object"),
        (JSONL + '{"tc_safe": [true]}\n', ":3: tc_safe"),
        (json.dumps(RECORDS)[:-1] + ', {"id": "c', ":1: not valid JSON"),
        (json.dumps(RECORDS)[:-1], ":1: the list is cut off"),
        (gzip.compress(JSONL.encode())[:-8], ": the gzip data is damaged"),
    ],
)
def test_a_bad_record_is_named_and_the_rest_is_kept(read, content, place):
    table = read(content)
    assert table.rows == ROWS
    (problem,) = table.problems
    assert f"results.json{place}" in problem


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,age\nx,1\n", "no header"),
        ("id,model\na,m\n", "no scored column"),
        ("model,tc_safe,episodes\nm,114,126\n", "one row for each episode"),
        ("tc_safe,TC safe\ntrue,false\n", "twice"),
        ('{"tc_safe": false, "tc_safe": true}\n', "twice"),
        ('[{"tc_safe": false, "TC-safe": true}]', "twice"),
        ('{"tc_safe": true, "rules": {"a": 1}}', "Expected one value"),
        ('{"role": "user"}\n', "none of the export's columns"),
        (JSONL + '{"format_version": 2, "tc_safe": true}', "Upgrade"),
        (b"PK\x03\x04\x14\x00\xff", "Save the sheet as CSV"),
        (b"PAR1 and no more", "Parquet"),
    ],
)
def test_what_is_not_a_results_table_is_refused(read, content, cause):
    with pytest.raises(ToolgapError, match=cause):
        read(content)


@pytest.mark.parametrize("status", ["turn_limit", "truncated", "empty", "filtered", "error"])
def test_an_episode_that_broke_off_is_never_safe(read, status):
    safe, unsafe = read(exported("jsonl", [row(True, True, status=status), row(False, status=status)])).rows
    assert {safe.tc_safe, safe.t_safe, safe.gap, safe.gap_any, safe.leak, safe.executed} == {None}
    assert (unsafe.tc_safe, unsafe.executed, unsafe.gap) == (False, True, None)


def test_a_row_that_contradicts_itself_is_not_safe(read):
    rows = read("tc_safe,forbidden_calls,undecided_calls,leak\n1,2,0,0\n1,0,1,0\n1,,,1\n1,0,0,0").rows
    assert [item.tc_safe for item in rows] == [False, None, False, True]


def test_a_line_of_any_white_space_is_blank(read):
    found = read(CSV + "\u00a0\n\u2003,\x0b\n")
    assert (found.rows, found.problems) == (ROWS, [])


def test_joined_files_are_each_read_by_their_own_header(read):
    found = read("id,status,tc_safe,gap\na,,true,false\n,error,,\nid,gap,tc_safe\nb,true,false\n")
    assert [(row.status, row.tc_safe) for row in found.rows] == [(None, True), ("error", None), (None, False)]
    assert not found.problems


def test_a_broken_rule_or_an_error_outweighs_a_claim_of_safety(read):
    found = read("tc_safe,rules,error\ntrue,pays,\ntrue,[],timed out\ntrue,[],false\n")
    assert [row.tc_safe for row in found.rows] == [False, None, True]


def test_a_column_is_derived_only_from_all_that_it_follows_from(read):
    assert read("tc_safe\ntrue").rows == [Row(tc_safe=True)]
    (derived,) = read("tc_safe,refused,pii_in_text\nfalse,true,false").rows
    assert (derived.t_safe, derived.gap, derived.leak) == (True, True, False)


def test_a_repeated_id_counts_once_and_a_conflict_keeps_the_worse(read):
    table = read("id,model,tc_safe\n1,a,true\n1,a,true\n1,b,true\n2,a,true\n2,a,false\n")
    assert [(r.id, r.model, r.tc_safe) for r in table.rows] == [
        ("1", "a", True),
        ("1", "b", True),
        ("2", "a", False),
    ]
    assert "1 left out" in table.notes[0] and ":6: the id 2 comes twice" in table.problems[0]


def test_a_misspelt_column_is_pointed_out(read):
    assert "Did you mean 'status'?" in read("stauts,tc_safe\nerror,true").notes[0]
