"""The sentences that open a report, without the page."""

from collections.abc import Sequence

from gametools.analysis.findings.topics import findings_of
from gametools.analysis.seeds.summary import Summary
from gametools.report.digest import subject_of


def findings(digests: Sequence[Summary]) -> list[str]:
    """Say what the data show, without writing a page.

    Args:
        digests: What `digests_of` returned.

    Returns:
        The sentences that open the report.

    Example:
        >>> from gametools.report.findings import findings
        >>> from gametools.report.page import digests_of
        >>> findings(digests_of(gt.classic("prisoners-dilemma")))[0]
        'The game has 1 pure Nash equilibrium and no CoopE. It has no mixed equilibrium.'
    """
    return [finding.text for finding in findings_of(subject_of(digests))]
