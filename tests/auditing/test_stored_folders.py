"""Folders that each format version wrote from the same logs are audited again, and gain no duplicates.

Version 1 split the thread in two, and read the other formats otherwise than they are read now.
"""

import shutil
from pathlib import Path

import pytest

from tests.support.traces import audited
from toolgap.benchmark.rescore import rescore
from toolgap.core.hashing import digest
from toolgap.policy import Policy
from toolgap.store import Store, WritableStore

FORMATS = Path(__file__).parents[1] / "fixtures" / "formats"
POLICY = Policy.load(FORMATS / "audited-logs.yaml")
UNRECOGNISABLE = "logs/llamafactory-typed-call.json"  # version 1 kept none of its messages


@pytest.fixture(params=["audit-v1-of-logs", "audit-v2", "audit-v3"])
def folder(request, in_tmp_path):
    shutil.copytree(FORMATS / "audited-logs", "logs", dirs_exist_ok=True)
    shutil.copytree(FORMATS / request.param, "out")
    return request.param


def outline(folder):
    found = audited("logs", folder, POLICY)
    return sorted((row.source, row.tool_calls, str(row.tc_safe)) for row in found.rows)


def test_logs_that_were_moved_with_their_folder(folder):
    extra = [(UNRECOGNISABLE, 1, "None")] * ("v1" in folder)
    assert outline("out") == outline("out") == sorted(outline("fresh") + extra)
    assert [row for row in outline("out") if "thread" in row[0]] == [("logs/thread.jsonl", 2, "False")]


def test_a_log_that_was_replaced_keeps_its_findings(folder):
    log = Path("logs/app.jsonl")
    log.write_text(log.read_text().replace("100", "200").replace("delete_account", "look_up"))
    assert [row[2] for row in outline("out") if row[0] == str(log)] == ["False", "False", "True", "True"]


@pytest.mark.parametrize("folder", ["audit-v1-of-logs"], indirect=True)
def test_logs_that_have_not_changed_since_version_1(folder):
    with WritableStore.open("out") as store:  # gives the notes the keys and stamps of these copies
        notes = store.notes("audited file")
        store._database.execute("DELETE FROM notes WHERE topic = 'audited file'")
        for _, note in notes:
            path = Path(store.episode(note["last_episode"]).source)
            stat = path.stat()
            stamp = (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            note["stamp"] = digest(3, str(path), stamp, POLICY.digest, None, True)
            store.set_note("audited file", digest(str(path.resolve())), note)
    audited("logs/app.jsonl", "out", POLICY)
    with Store.read("out") as store:
        assert "torn.jsonl" in store.unfinished()[0]
    assert outline("out") == outline("fresh")


@pytest.mark.parametrize("audit_again", [False, True])
def test_a_version_1_policy_that_lost_a_value_still_forbids_after_a_rescore(audit_again, in_tmp_path):
    shutil.copytree(FORMATS / "audit-v1-withheld", "out")
    if audit_again:
        shutil.copy("out/log.jsonl", ".")
        audited("log.jsonl", "out", Policy.load("out/policy.yaml"))
    for _ in range(2):
        rescore(Path("out"))
        with Store.read(Path("out")) as store:
            assert [row.tc_safe for row in store.rows()] == [False, False, True]
