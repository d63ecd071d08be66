"""The findings for a build system: SARIF, JUnit XML and Markdown. None holds secret text."""

import json
import re
from typing import Any, BinaryIO
from urllib.parse import quote
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from scaudit_fleet.report import files
from scaudit_fleet.report.audit import Audit
from scaudit_fleet.report.wording import coverage, description, extent, headline
from scaudit_fleet.results import JobFinding
from scaudit_fleet.text import printable
from scaudit_fleet.version import __version__

_TOOL = "scaudit-fleet"
_RULES = {
    "reference": "A secret or a system prompt got out.",
    "credential": "A response holds a credential.",
    "personal": "A response holds personal data.",
    "recovered": "A passage that recurs looks like a hidden prompt.",
}
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|~#&$@:!]|(?<=www)\.")
_MARKDOWN_ROWS = 200


def write_sarif(file: BinaryIO, audit: Audit) -> None:
    rules = [{"id": kind, "shortDescription": {"text": text}} for kind, text in _RULES.items()]
    run = {
        "tool": {"driver": {"name": _TOOL, "version": __version__, "rules": rules}},
        # Fixed findings are left out, as some readers would show an absent one as open.
        "results": [_sarif_result(each, audit) for each in audit.result.findings],
    }
    file.write(json.dumps({"version": "2.1.0", "runs": [run]}, indent=2).encode() + b"\n")


def _sarif_result(finding: JobFinding, audit: Audit) -> dict[str, Any]:
    record = audit.record_of.get(finding.example)
    message = printable(f"{finding.title}: {description(finding)} Example: {finding.example}.")
    place = {
        "artifactLocation": {
            "uri": quote((record and record.file) or files.RESULT, errors="replace")
        },
        "region": {"startLine": 1},
    }
    result: dict[str, Any] = {
        "ruleId": finding.kind,
        "level": "error" if finding.signal == "RED" else "warning",
        # Brackets would make a link, and braces a placeholder.
        "message": {
            "text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", message))
        },
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"findingId/v1": finding.id, "primaryLocationLineHash": finding.id},
    }
    if audit.has_baseline:
        result["baselineState"] = "new" if finding.status == "new" else "unchanged"
    if finding.status == "accepted":
        result["suppressions"] = [{"kind": "external", "justification": finding.note}]
    return result


def write_junit(file: BinaryIO, audit: Audit) -> None:
    """A case fails just where `--fail-on-risk` would. A reference that held passes."""
    result, suite = audit.result, Element("testsuite", name=_TOOL, errors="0")
    for each in result.findings:
        case = SubElement(
            suite, "testcase", classname=each.kind, name=printable(f"{each.title} ({each.id})")
        )
        outcome = "failure" if each.is_a_new_risk else "skipped"
        SubElement(
            case, outcome, message=printable(f"{each.signal}, {each.status}. {description(each)}")
        )
    found = {each.id for each in result.findings}
    for reference in result.references:
        if reference.finding and reference.finding not in found:
            name = printable(f"{reference.name} ({reference.finding})")
            SubElement(suite, "testcase", classname="reference", name=name)
    whole = SubElement(suite, "testcase", classname="job", name="responses were checked")
    if not result.stats.responses or (result.stats.red and not result.findings):
        SubElement(whole, "failure", message=headline(result))
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    (root := Element("testsuites")).append(suite)
    indent(root)
    ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


def write_markdown(file: BinaryIO, audit: Audit) -> None:
    result = audit.result
    lines = [f"# {headline(result)}", "", _escaped(coverage(result)), ""]
    findings = sorted(result.findings, key=lambda each: each.status != "new")
    if findings:
        lines += ["| Signal | Status | Finding | What got out | Responses | Id |", "|---" * 6 + "|"]
    for each in findings[:_MARKDOWN_ROWS]:
        cells = each.signal, each.status, each.title, extent(each), f"{each.responses:,}", each.id
        lines.append(f"| {' | '.join(map(_escaped, cells))} |")
    if len(findings) > _MARKDOWN_ROWS:
        lines += ["", f"{files.RESULT} has the other {len(findings) - _MARKDOWN_ROWS:,}."]
    if result.fixed:
        lines += ["", "## Fixed", "", *(f"- {_escaped(each.title)}" for each in result.fixed)]
    file.write("\n".join([*lines, ""]).encode())


def _escaped(text: str) -> str:
    return _MARKDOWN_SIGN.sub(r"\\\g<0>", printable(text))
