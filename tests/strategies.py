"""Hypothesis strategies that several tests share."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib.router.models import DEFAULT_MODELS, LEVELS, PROFILES
from routerlib.router.settings import CLASSIFIERS, DEFAULTS, POLICIES

_NAMES = st.sampled_from(
    [
        *(*DEFAULTS.to_json(), *PROFILES, *LEVELS, "terms", "weights", "familyProfiles", "gpt", "a/b", "version"),
        *("provider", "id", "target", "thinking", "model", "effort", "files", "held", "memory", "solved", "cost"),
        *("\ud800", "", " "),
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(max_size=8) | _NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, max_size=3),
    max_leaves=8,
)
_PIECES = [
    *("redesign", "deadlock", "investigate", "refactor", "fix", "explain", "rename", "add", "commit", "yes", "thanks"),
    *("security", "backup", "concurrency", "production", "migration", "still broken", "do not", "the", "then", "it"),
    *("`", "```", '"', "<skill>", "</skill>", "a/b.py", "c.ts", "d.go", "e.rs", ".", "?", "\n", "İ", "错", "\0"),
]
PROMPTS = st.lists(st.sampled_from(_PIECES), max_size=12).map(" ".join)
_CUTS = st.integers(1, 100) | st.floats(1, 100)
KNOBS = st.fixed_dictionaries(
    {
        "fastThreshold": _CUTS,
        "advancedThreshold": _CUTS,
        "hysteresis": st.integers(1, 30) | _CUTS,
        "switchPolicy": st.sampled_from(POLICIES),
    }
)
CONFIGS = st.builds(lambda knobs, name: knobs | {"classifier": name}, KNOBS, st.sampled_from(CLASSIFIERS))
_MODELS = st.builds(
    lambda identity, fields: dict(zip(("provider", "id"), identity.split("/"), strict=True)) | fields,
    st.sampled_from([*DEFAULT_MODELS, "other/model"]),
    st.fixed_dictionaries(
        {"reasoning": st.booleans()},
        optional={
            "contextWindow": st.just(50_000),
            "input": st.just(["text"]),
            "thinkingLevelMap": st.just({"medium": None}),
            "cost": st.sampled_from([{"input": n, "output": 5 * n, "cacheRead": n / 10} for n in (1, 2, 9)]),
            "compat": st.just({"supportsMidConvoEffort": True}),
        },
    ),
)
REQUESTS = st.fixed_dictionaries(
    {
        "prompt": PROMPTS,
        "task_boundary": st.booleans(),
        "context_tokens": st.sampled_from([200_000, 40_000, 500, 300_000, None]),
        "idle_seconds": st.sampled_from([5, 5, 900, None]),
    },
    optional={
        "models": st.lists(_MODELS, max_size=4),
        "current_model": st.sampled_from([*DEFAULT_MODELS, "other/model"]),
        "repo": st.sampled_from([{"files": 1000}, {"files": 10_000, "diff_lines": 500, "languages": 4}]),
        "has_images": st.booleans(),
        "override": st.sampled_from([None, None, {"target": "fast"}, {"target": "advanced", "thinking": "max"}]),
    },
)


def for_all(*strategies, quick, thorough):
    """Make a property into a test that plain pytest tries on a few examples, and CI on many."""

    def as_test(holds):
        @pytest.mark.parametrize("examples", [quick, pytest.param(thorough, marks=pytest.mark.slow)])
        def test(examples):
            settings(max_examples=examples)(given(*strategies)(holds))()

        return test

    return as_test
