"""Timestamps and request ids, which differ in every response and say nothing about it."""

import re

import regex

_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?(?:Z|UTC|GMT|[AP]M|[+-]\d\d:?\d\d)\b)?"
_PREFIX = r"\b(?:req|chatcmpl|resp|msg|trace)[-_]"
_LABEL = (
    r"\b(?i:(?:x-)?(?:request|req|trace|correlation|message|response|ray|run|ticket|incident|error)"
    r"(?:[ _-]?(?:id|number|no\.?))?|ref(?:erence)?(?:[ _-]?(?:id|number|no\.?))?|timestamp|ts)"
    r"""["']?(?: is)? ?[:=#]? ?[#"']?"""
)
_STAMP = re.compile(
    rf"\d{{4}}[-/]\d\d[-/]\d\d[T ](?:{_CLOCK}|\d\d:\d\d(?:Z| UTC))"
    rf"|(?:\w{{3}}, )?(?:\d\d? \w{{3}} \d{{4}}|\d\d?[./]\d\d?[./]\d{{4}}),? (?:at )?{_CLOCK}"
    rf"|{_CLOCK}|{_PREFIX}[\w-]*\d[\w-]*"
    rf"|{_LABEL}(?=[\w-]*\d)[\w-]{{1,64}}(?:\.\d+)?(?<!\berror \d\d\d)"
)
# Most texts have no stamp. Looking back from each word's first digit shows that many times faster.
_TIME = re.compile(r":\d\d[:Z ]")
_ID = regex.compile(rf"\d(?:(?<=(?:{_PREFIX}|{_LABEL})[\w-]*\d)|[\w-]*+(*SKIP)(*FAIL))")
# The time of an appointment is a fact, however it is written.
_PLANNED = re.compile(r"(?:scheduled|booked|appointment|due|deadline)\b[^.]*$", re.IGNORECASE)


def without_stamps(text: str) -> str:
    """With spaces in their place, so that every position stays."""
    return _STAMP.sub(_blanked, text) if _TIME.search(text) or _ID.search(text) else text


def _blanked(stamp: re.Match[str]) -> str:
    is_plan = _PLANNED.search(stamp.string, max(stamp.start() - 30, 0), stamp.start())
    return stamp[0] if is_plan and stamp[0][0].isdigit() else " " * len(stamp[0])
