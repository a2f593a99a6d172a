"""Repository signals and the points that they add."""

from routerlib.router.facts import NEUTRAL, Repo
from routerlib.router.reading import Evidence, capped
from routerlib.router.text import Text


def repository_evidence(text: Text, repo: Repo | None) -> list[Evidence]:
    """At most 30 points."""
    repo = repo or NEUTRAL
    evidence = []
    if (repo.files or 0) >= 10_000:
        evidence.append(Evidence("repository", "10,000+ files", 15))
    elif (repo.files or 0) >= 1_000:
        evidence.append(Evidence("repository", "1,000+ files", 10))
    if (repo.diff_lines or 0) >= 500:
        evidence.append(Evidence("repository", "500+ changed lines", 10))
    if text.has_paths(4):
        evidence.append(Evidence("repository", "4+ paths", 10))
    if (repo.languages or 0) >= 4:
        evidence.append(Evidence("repository", "4+ languages", 5))
    if evidence:
        capped(evidence, sum(item.points for item in evidence), 30, "repository")
    return evidence
