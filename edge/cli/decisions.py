"""A decision as a line of text, and as an exit status."""

from edge.matching.policy import MAX_CAPTURES, Decision, Outcome

EXIT_STATUS = {Outcome.ACCEPT: 0, Outcome.REJECT: 1, Outcome.RECAPTURE: 3}


def describe(decision: Decision) -> str:
    figures = f"reliability {decision.reliability:.2f}, capture {decision.captures} of {MAX_CAPTURES}"
    if decision.score > float("-inf"):
        figures = f"score {decision.score:.2f}, {figures}"
    if decision.hint is None:
        return f"{decision.outcome} ({figures})"
    if decision.outcome == Outcome.REJECT:
        return f"reject: still unsure, {decision.hint} ({figures})"
    return f"recapture: {decision.hint}, {decision.hint.advice} ({figures})"
