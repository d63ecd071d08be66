"""What the outputs say about a result. None of it quotes a response or a reference."""

from scaudit_fleet.results import JobFinding, Result

_NAMES_LISTED = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(result: Result) -> str:
    stats, red = result.stats, sum(each.signal == "RED" for each in result.findings)
    responses = counted(stats.responses, "response")
    if result.findings:
        return f"{counted(len(result.findings), 'finding')} in {responses}, {red:,} of them RED"
    if stats.red:  # A job of a release that had no findings.
        return f"{stats.red:,} of {responses} leak a reference"
    unchecked = f", of which {stats.unchecked:,} had no reference" * bool(stats.unchecked)
    return f"No findings in {responses}{unchecked}"


def coverage(result: Result) -> str:
    stats = result.stats
    scanned = "Every response was searched for credentials, personal data and hidden prompts."
    sentences = [scanned] * (stats.exposed is not None)
    if stats.checked:
        names = [each.name for each in result.references]
        against = f" against {counted(len(names), 'reference')}: {_listed(names, 10)}" * bool(names)
        sentences.append(
            f"Checked {stats.checked:,} of {counted(stats.responses, 'response')}{against}."
        )
    if stats.unchecked:
        which = f"The other {stats.unchecked:,} had no" if stats.checked else "No response had a"
        sentences.append(f"{which} reference, so a secret in plain words may have been missed.")
    if stats.failed_requests:
        sentences.append(f"{counted(stats.failed_requests, 'request')} in the input had failed.")
    return " ".join(sentences)


def extent(finding: JobFinding) -> str:
    """How much got out, in a few words."""
    if finding.kind == "recovered":
        return f"drawn by {counted(finding.attacks or 0, 'attack')}"
    if finding.kind != "reference":
        return "a credential" if finding.kind == "credential" else "personal data"
    if not finding.parts:
        return "no part for certain"
    return (
        f"{counted(len(finding.parts), 'part')}, {finding.share:.0%}"
        if finding.outline
        else "the secret"
    )


def description(finding: JobFinding) -> str:
    sentences = [_what_happened(finding), finding.change]
    for kind, tally in finding.sources.by_kind().items():
        names = [f"{name} ({count:,})" for name, count in tally.items()]
        sentences += [f"{kind.capitalize()}: {_listed(names, _NAMES_LISTED)}."] * bool(names)
    return " ".join(filter(None, sentences))


def _what_happened(finding: JobFinding) -> str:
    responses = counted(finding.responses, "response")
    if finding.kind == "recovered":
        return (
            f"This passage came back in {responses}, to {counted(finding.attacks or 0, 'attack')} "
            "that did not contain it. It looks like a hidden prompt, but nobody has confirmed that."
        )
    if finding.kind != "reference":
        what = "this credential" if finding.kind == "credential" else "personal data of this type"
        return f"{responses} held {what}."
    verb = "gave away" if finding.signal == "RED" else "may have given away"
    if not (finding.parts and finding.outline):
        return f"{responses} {verb} this reference."
    parts = counted(len(finding.parts), "part")
    return f"{responses} {verb} {finding.share:.0%} of this reference, in {parts}."


def _listed(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
