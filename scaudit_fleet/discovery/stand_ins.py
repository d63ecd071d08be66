"""Tells a placeholder or a manual's example from a credential."""

import re

_MARKED = re.compile(
    r"(?i:example|sample|placeholder|redacted|dummy|change[ _-]?me|x{5}|abcdefg)"
    r"|(?<![A-Za-z])(?i:your|insert|replace|here)(?![a-z])|[a-z]Here$"
    r"|\*{3}|•{3}|\.{3}|…|^[<\[{(]|^[$%](?:[A-Z_]+|[a-z_]+)%?$|^\$[{(]|12345678|0{8}"
    # From the manuals of jwt.io and of Stripe.
    r"|eyJzdWIiOiIxMjM0NTY3ODkw|4eC39HqLyjWD"
)
_STOCK = re.compile(
    r"(?i)(?:my|your|new|old|some|test|the|db|user|admin|strong|secure|super|secret|top|[ _-]){0,6}"
    r"(?:p[a@]ss(?:w[o0]rd|phrase)?|pwd|secret|key|token|string|str|none|null|test|text)[\d_!]*"
    r"|todo|tbd|n/a|required|optional|hidden|unknown|empty|true|false"
    r"|(?:.* )?(?:password|is|must|should|cannot|please|enter)\b.* .*"
)
_LONGEST_STOCK = 80


def is_stand_in(value: str) -> bool:
    return bool(_MARKED.search(value) or (len(value) < _LONGEST_STOCK and _STOCK.fullmatch(value)))
