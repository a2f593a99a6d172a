"""The report, and what is written to disk by default."""

import re

import pytest

from routerlib.files import bundled
from routerlib.history.sources import load
from routerlib.models import PROFILES
from tests.browser import chromium
from tests.tables import save

HOSTILE = "</script><img src=x onerror=alert(1)> $\\frac{$ =SUM(A1) {{7*7}}"


@pytest.fixture
def private(here):
    """A table in which each prompt, session name, cell and the file's own name holds the word `zebra`."""
    outcomes = {HOSTILE: {"solved": False, "cost": 1}, "large": {"solved": True, "cost": 2}}
    rows = [
        {"prompt": f"zebra {HOSTILE}. {turn.prompt}", "session": f"zebra {turn.session}", "note": "zebra"}
        | {"profile": PROFILES[turn.expected[0]], "outcomes": outcomes}
        for turn in load().turns
    ]
    return save(here / "zebra.jsonl", rows)


def test_no_file_holds_a_prompt_or_a_path_unless_asked(cli, here, agent, private):
    cli("report", private)
    cli("evaluate", private, "--save-baseline", "baseline.json")
    cli("tune", private, "-o", "tuned.json")
    cli("fit", private, "-o", "fitted.json")
    written = [path for path in (*here.iterdir(), *agent.iterdir()) if path != private]
    assert len(written) == 4
    for path in written:
        text = re.sub(r"base64,[^\"]+", "", path.read_text())
        assert "zebra" not in text
        assert str(here) not in text


def test_in_a_browser_users_text_stays_text(cli, here, private):
    cli("report", private, "--include-prompts")
    with chromium() as page:
        page.goto((here / "routing-report.html").as_uri())
        assert page.locator("td", has_text=f"zebra {HOSTILE}").count() > 10
        assert (page.locator("script").count(), page.locator("img[src=x]").count()) == (1, 0)
        assert page.errors == []


def test_offline_sliders_show_what_evaluate_gives(cli, here):
    data = bundled("fixtures") / "logs", "--labels", bundled("fixtures") / "labels.json"
    cli("report", *data)
    (here / "s.json").write_text('{"classifier": "contextual", "hysteresis": 16}')
    figures = cli("evaluate", *data, "--config", "s.json", "--json").json
    with chromium() as page:
        page.goto((here / "routing-report.html").as_uri())
        page.select_option("#classifier", label="contextual")
        page.press("#hysteresis", "ArrowRight")
        rows = dict(row.split("\t")[:2] for row in page.locator("#figures tr").all_inner_texts())
        assert (rows["in range"], rows["cost"]) == (f"{figures['in_range']:.1%}", f"${figures['cost']:.2f}")
        assert (page.errors, page.outside) == ([], [])


def test_data_with_nothing_to_judge_it_by_still_gets_a_report(cli, here):
    assert "cannot show whether routing helps" in cli("report", save(here / "t.jsonl", [{"prompt": "a"}])).out


@pytest.mark.parametrize(
    ("name", "headline", "caveat"),
    [
        ("prompts.jsonl", "routing does no better than always using the balanced model", "fitted on these same"),
        ("logs", "routing costs 7% more than always using the balanced model", "logged number of tokens"),
        ("swebench-verified.jsonl", "routing is no better than random", "does not name all three"),
    ],
)
def test_a_report_on_real_data_leads_with_a_plain_conclusion(cli, here, real, name, headline, caveat):
    cli("report", real / name)
    page = (here / "routing-report.html").read_text()
    assert headline in page.partition("</h1>")[0]
    assert caveat in page
