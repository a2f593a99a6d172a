import routerlib
from routerlib.context.result import context_cost
from routerlib.plumbing.amounts import rough_money
from routerlib.views.widgets.compaction import Compactor


def test_the_slider_and_the_choice_give_the_figures_of_the_library():
    compactor = Compactor()
    spend, panel = compactor.spend, compactor.cost
    cost = context_cost(routerlib.sample("long-contexts"))
    assert rough_money(cost.compaction["cost"][200_000]) in panel.caption

    compactor.life.value = "an hour"
    assert [each.name for each in cost.advice] == ["Compact at 200,000 tokens", "Keep Claude Code's cache for an hour"]
    assert rough_money(cost.bill - cost.together.saving) in panel.caption

    pictures = spend.picture.value, panel.picture.value
    compactor.threshold.value = 900_000
    assert "adds 0 compactions" in panel.caption
    assert "$0.00 went on requests with over 900,000 tokens" in spend.caption
    assert spend.picture.value != pictures[0]
    assert panel.picture.value != pictures[1]
    assert "autoCompactWindow" in compactor.advice.text.value


def test_each_panel_says_that_a_prompt_table_holds_no_usage():
    compactor = Compactor(routerlib.sample())
    for panel in (compactor.spend, compactor.cost, compactor.advice):
        assert "has no token usage" in panel.caption
