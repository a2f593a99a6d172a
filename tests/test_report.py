"""The report, and what is written to disk by default."""

import html
import json
import re

import pytest

import routerlib
from routerlib.plumbing.files import bundled
from routerlib.plumbing.shapes import PHONE_WIDTH
from routerlib.router.models import PROFILES
from tests.browser import chromium
from tests.logs import PiLog
from tests.tables import save

HOSTILE = "</script><img src=x onerror=alert(1)> $\\frac{$ =SUM(A1) {{7*7}}"


@pytest.fixture
def private(here):
    """A table in which each prompt, session name, cell and the file's own name holds the word `zebra`."""
    history = routerlib.load()
    outcomes = {HOSTILE: {"solved": False, "cost": 1}, "large": {"solved": True, "cost": 2}}
    rows = [
        {"prompt": f"zebra {HOSTILE}. {turn.facts.prompt}", "session": f"zebra {turn.session}", "note": "zebra"}
        | {"profile": PROFILES[turn.expected[0]], "outcomes": outcomes}
        for turn in map(history.turn, range(history.turn_count))
    ]
    return save(here / "zebra.jsonl", rows)


def test_no_file_holds_a_prompt_or_a_path_unless_asked(undrawn, cli, here, agent, private):
    cli("report", private)
    cli("evaluate", private, "--save-baseline", "baseline.json")
    cli("tune", private, "-o", "tuned.json")
    cli("fit", private, "-o", "fitted.json", "--force")
    written = [path for path in (*here.iterdir(), *agent.iterdir()) if path != private]
    assert len(written) == 4
    for path in written:
        text = re.sub(r"base64,[^\"]+", "", path.read_text())
        assert "zebra" not in text
        assert str(here) not in text


@pytest.mark.slow
def test_in_a_browser_users_text_stays_text(undrawn, cli, here, private):
    cli("report", private, "--include-prompts")
    with chromium() as page:
        page.goto((here / "routing-report.html").as_uri())
        assert page.locator("td", has_text=f"zebra {HOSTILE}").count() > 10
        assert (page.locator("script").count(), page.locator("img[src=x]").count()) == (1, 0)
        assert page.errors == []


@pytest.mark.slow
def test_offline_sliders_show_what_evaluate_gives(undrawn, cli, here):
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
        last = {row.split("\t")[0]: row.split("\t")[-1] for row in page.locator("#figures tr").all_inner_texts()}
        balanced = figures["baselines"]["balanced"]
        assert last[""] == "always balanced"
        assert (last["in range"], last["cost"]) == (f"{balanced['in_range']:.1%}", f"${balanced['cost']:.2f}")
        assert (page.errors, page.outside) == ([], [])


def test_data_with_nothing_to_judge_it_by_still_gets_a_report(undrawn, cli, here):
    assert "cannot show whether routing helps" in cli("report", save(here / "t.jsonl", [{"prompt": "a"}])).out


@pytest.mark.parametrize(
    ("name", "headline", "caveat"),
    [
        ("prompts.jsonl", "routing does no better than always using the balanced model", "fitted on these same"),
        ("logs", "thinking.", "logged number of tokens"),
        ("swebench-verified.jsonl", "routing is no better than random", "does not name all three"),
    ],
)
def test_a_report_on_real_data_leads_with_a_plain_conclusion(undrawn, cli, here, real, name, headline, caveat):
    cli("report", real / name)
    page = (here / "routing-report.html").read_text()
    assert headline in page.partition("</h1>")[0]
    assert caveat in page


def test_names_paths_and_terms_enter_only_with_a_flag(undrawn, cli, here):
    log = PiLog(project="/home/zebra").prompt("Add a page").reply(model="local//zebra/m.gguf", rates=(1, 1, 1, 1))
    log.save(here / "logs/quagga.jsonl")
    (here / "s.json").write_text(
        json.dumps({"classifier": "contextual", "terms": {"okapi": 5}, "models": {"balanced": "local//zebra/m.gguf"}})
    )
    for flags in ((), ("--include-names",)):
        cli("report", "logs", "--config", "s.json", *flags)
        text = re.sub(r"base64,[^\"]+", "", (here / "routing-report.html").read_text())
        assert [word in text for word in ("zebra", "quagga", "okapi")] == [bool(flags)] * 3


@pytest.mark.parametrize("javascript", [True, False])
@pytest.mark.slow
def test_it_fits_a_phone_and_shows_the_current_figures_without_javascript(cli, here, javascript):
    cli("report", routerlib.sample("logs"), "--labels", routerlib.sample("labels.json"), "--include-prompts")
    cost = cli("evaluate", routerlib.sample("logs"), "--json").json["cost"]
    with chromium(viewport={"width": 390, "height": 800}, java_script_enabled=javascript) as page:
        page.goto((here / "routing-report.html").as_uri())
        assert f"${cost:.2f}" in page.locator("#figures" if javascript else "#still").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_logs_with_no_typed_prompt_still_get_their_bill(undrawn, cli, here):
    cli("report", PiLog().reply(10**5, output=0).save(here / "a.jsonl"))
    assert "The logged work cost $0.20" in (here / "routing-report.html").read_text()


def text_of(file):
    return html.unescape(re.sub(r"<[^>]*>", "", file.read_text().partition("<body>")[2]))


def in_order(text, *phrases):
    return sorted(phrases, key=text.index) == list(phrases)


def test_the_teams_report_leads_with_the_recommendation_and_tunes_thresholds_later(undrawn, cli, here, teams):
    said = cli("report", teams).out
    page = text_of(here / "routing-report.html")
    assert said.startswith("For your Claude work, ")
    assert "hysteresis" not in said
    assert in_order(page, "For your Claude work", "How to act", "How to check", "Does routing pay?", "Change hyst")
    assert in_order(page, "The hysteresis is", "Change hysteresis")
    assert "team-" not in page


@pytest.mark.parametrize("samples", [["logs"], ["logs", "long-sessions"], ["experiment", "long-contexts"]])
@pytest.mark.slow
def test_the_conclusion_and_what_to_do_about_it_print_on_one_page(cli, here, samples):
    cli("report", *map(routerlib.sample, samples))
    with chromium() as page:
        page.goto((here / "routing-report.html").as_uri())
        summary = page.locator("#summary")
        assert in_order(summary.inner_text(), "public tasks", "How to act", "How to check")
        assert summary.locator("img").count() == 1
        page.add_style_tag(content="body > :not(#summary) { display: none !important }")
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


@pytest.mark.slow
def test_a_phone_gets_plots_that_are_drawn_for_its_width(cli, here):
    cli("report", routerlib.sample("logs"))
    with chromium(viewport={"width": 390, "height": 800}) as page:
        page.goto((here / "routing-report.html").as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert set(widths) == {round(180 * PHONE_WIDTH)}


def test_an_experiment_with_a_verdict_heads_the_report_and_its_line(undrawn, cli, here):
    said = cli("report", routerlib.sample("experiment")).out
    heading = (here / "routing-report.html").read_text().partition("</h1>")[0]
    assert said.startswith("The experiment says: cheaper.")
    assert "The experiment says: cheaper." in heading


@pytest.mark.parametrize("leads", [True, False])
def test_threshold_advice_is_on_the_first_page_only_if_it_may_lead(undrawn, cli, here, monkeypatch, leads):
    monkeypatch.setattr(routerlib.Recommendation, "tuning_leads", lambda *_: leads)
    (here / "s.json").write_text('{"classifier": "contextual", "fastThreshold": 65}')
    said = cli("report", routerlib.sample("logs"), "--config", "s.json").out
    first_page, _, rest = text_of(here / "routing-report.html").partition("The options in figures")
    assert (said.startswith("Change "), "Change " in first_page, "Change " in rest) == (leads, leads, True)
    assert ("This advice is for a router" in rest) != leads
    assert "`" not in first_page


def test_the_report_names_the_models_that_were_taken_away(undrawn, here):
    history = routerlib.load(routerlib.sample("logs"))
    routerlib.report(history, "r.html", {}, unavailable=["fast"], available=["gpt-5.6-sol", "gpt-5.6-terra"])
    first_page = text_of(here / "r.html").partition("The options in figures")[0]
    assert "gpt-5.6-luna was taken away from the router" in first_page
    assert "You ruled out" in first_page


def test_a_report_opens_with_the_comparison_that_was_asked_for(undrawn, cli, here):
    history = routerlib.load(routerlib.sample("experiment"))
    verdict = routerlib.observed(history, "model", second="sol").blocks()[0].verdict
    assert cli("report", routerlib.sample("experiment"), "--by", "model", "--second", "sol").out.startswith(verdict)
    first_page, _, rest = (here / "routing-report.html").read_text().partition("</section>")
    assert in_order(first_page, html.escape(verdict), "<img", "<table")
    assert "What to run" in rest
    assert "--by" in cli("report", routerlib.sample("experiment"), "--randomised", status=2).err


def test_a_randomised_verdict_decides_the_advice_after_it(cli):
    (advice,) = cli("evaluate", routerlib.sample("experiment"), "--json").json["advice"]
    result = routerlib.observed(routerlib.load(routerlib.sample("experiment")), "experiment")
    assert advice["action"] == "switch"
    assert advice["option"]["model"].endswith(result.arms[1].model)
