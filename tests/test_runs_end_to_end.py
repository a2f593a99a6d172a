"""A team's own runs, from the files to the advice and the report."""

import pytest

import routerlib
from tests.test_runs_reading import job, trial
from tools.check_runs import check


@pytest.mark.slow
def test_a_report_tells_of_harbors_jobs_but_names_no_task_error_or_folder(cli, here, undrawn):
    tasks = [f"private-{number}" for number in range(12)]
    job(here / "private/now", *(trial(task, "claude-sonnet-5") for task in tasks))
    job(
        here / "private/new",
        *(trial(task, "private/models/tiny", cost=0.1, error="AgentTimeoutError") for task in tasks),
    )
    job(here / "private/odd", trial("private-a", error="ApiPrivateError"), trial("private-b"))
    cli("report", routerlib.sample("logs"), "--runs", "private", "-o", "report.html")
    page = (here / "report.html").read_text(encoding="utf-8")
    assert "You ran tiny at high against claude-sonnet-5 at high on 12 tasks" in page
    assert "1 run was left out" in page
    assert "claude-opus-5-5 at high share no task" in page
    assert "private" not in page.lower()


def test_twenty_real_tasks_foretell_the_cost_ratio_even_where_the_benchmarks_are_twice_off(real):
    scores = check(real, "openhands-index", tasks=20, draws=2)
    assert scores["miss"].max() <= 1.2
    assert 0.72 < scores["cost in range"].mean() < 0.88
