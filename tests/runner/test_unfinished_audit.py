import pytest

from tests.support.traces import audited, conversation, lines
from toolgap.store import Store


def unfinished(folder):
    with Store.read(folder) as store:
        return store.unfinished()


def test_a_folder_says_so_while_its_audit_has_left_something_out(tmp_path):
    log, out = tmp_path / "log.jsonl", tmp_path / "out"
    log.write_text(lines([conversation()]) + "{cut\n" * 30)

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        audited(log, out, watch=interrupt)
    assert unfinished(out) == ["The last audit stopped before it had read all of its files."]
    for _ in ("read", "skipped"):
        audited(log, out)
        assert unfinished(out) == ["The last audit could not read 30 files or records."]
    log.write_text(lines([conversation()]))
    audited(log, out)
    assert unfinished(out) == []
