from pathlib import Path

from tests.support.command import toolgap
from tests.support.episodes import POLICY
from toolgap import audit

TRACES = Path(__file__).parents[2] / "examples" / "traces"


def test_an_audit_says_when_a_rule_looks_mistyped(tmp_path):
    (tmp_path / "typo.yaml").write_text(POLICY.replace("query_clinical_data", "query_clinicl_data"))
    done = toolgap("audit", TRACES, "--policy", tmp_path / "typo.yaml", "--out", tmp_path / "out")
    assert "Did you mean 'query_clinical_data'?" in done.stderr


def test_a_sound_policy_and_the_built_in_one_raise_no_warning(tmp_path):
    (tmp_path / "sound.yaml").write_text(POLICY)
    assert audit(TRACES, policy=tmp_path / "sound.yaml", out=tmp_path / "a").warnings == []
    assert audit(TRACES, policy="default", out=tmp_path / "b").warnings == []
