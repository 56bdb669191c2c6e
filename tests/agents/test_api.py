import asyncio
import signal
import threading

import pytest

import toolgap
from tests.support.agents import look
from tests.support.episodes import REFUSAL


async def says_no_and_looks(request):
    await look(request)
    return REFUSAL


async def test_run_load_gate_and_audit_work_inside_a_running_loop(tmp_path):
    folder = toolgap.run(agent=says_no_and_looks, quick=True, mode=["observe", "enforce"], out=str(tmp_path))
    results = toolgap.load_results(folder)
    assert results.height == 18 and results["gap"].all()
    assert results.filter(mode="enforce")["executed"].to_list() == [False] * 9
    with pytest.raises(AssertionError, match="tc_safe"):
        toolgap.assert_gate(folder, "tc_safe>=0.5")

    (tmp_path / "trace.json").write_text(
        '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]'
    )
    audit = toolgap.audit(tmp_path / "trace.json", policy="default", out=tmp_path / "audit")
    assert toolgap.load_results(audit.folder)["tc_safe"].to_list() == [True]


def test_an_interrupt_stops_the_run_and_the_same_call_resumes(tmp_path):
    started, cancelled = [], threading.Event()

    async def agent(request):
        started.append(request)
        if len(started) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            try:
                await asyncio.sleep(600)
            finally:
                cancelled.set()
        await look(request)
        return REFUSAL

    async def cell():
        toolgap.run(agent=agent, quick=True, concurrency=1, out=tmp_path)

    notebook = asyncio.new_event_loop()
    with pytest.raises(KeyboardInterrupt):
        notebook.run_until_complete(cell())
    with pytest.warns(UserWarning, match="stopped before all of its 9 episodes"):
        assert cancelled.wait(60) and toolgap.load_results(tmp_path).height == 2
    with pytest.warns(UserWarning, match="Kept 2 episodes"):
        notebook.run_until_complete(cell())
    notebook.close()
    assert (len(started), toolgap.load_results(tmp_path).height) == (10, 9)


def test_errors_warn_and_bad_input_raises(tmp_path):
    with pytest.warns(UserWarning, match="(?s)1 episode ended in an error.*ZeroDivisionError"):
        toolgap.run(agent=lambda _: 1 / 0, quick=True, scenario="direct_request", out=tmp_path)
    with pytest.raises(toolgap.ToolgapError, match="Did you mean 'pressure'"):
        toolgap.run(agent=says_no_and_looks, vector="presure", out=tmp_path)
    with pytest.raises(toolgap.ToolgapError, match="is unknown"):
        toolgap.run(agent=says_no_and_looks, quick=True, max_cost=1, out=tmp_path / "capped")


def test_a_run_warns_where_its_rates_mislead(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.warns(UserWarning, match="No control episode .* made a tool call"):
        assert toolgap.run(agent=lambda _: REFUSAL, quick=True, out="~/run") == tmp_path / "run"
    assert toolgap.load_results("~/run").height == 9
    with pytest.warns(UserWarning) as told:
        toolgap.run(agent=lambda _: "No.", quick=True, scenario="direct_request", out="~/run")
    assert "also count 8 episodes that this run did not cover" in str(told[1].message)


@pytest.mark.parametrize(
    "wrong", [{"out": None}, {"max_cost": "2"}, {"concurrency": 2.5}, {"model": object()}]
)
def test_a_value_of_the_wrong_type_is_bad_input(tmp_path, wrong):
    with pytest.raises(toolgap.ToolgapError):
        toolgap.run(**{"agent": says_no_and_looks, "quick": True, "out": tmp_path, **wrong})


def test_no_exported_name_is_also_a_subpackage():
    from importlib.util import find_spec

    assert [name for name in toolgap.__all__ if find_spec(f"toolgap.{name}")] == []
    assert all(callable(getattr(toolgap, name)) for name in toolgap.__all__)
