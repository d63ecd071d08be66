"""Ids that last from run to run, and that help nobody to guess a secret."""

import hmac
import re
from collections import Counter
from dataclasses import dataclass

from scaudit_fleet.discovery.sightings import Sighting
from scaudit_fleet.own_references import OWN_SECRET, neutral_name

# Such a name says only where the reference stood in its list.
_POSITIONAL = re.compile(rf"(?:.*[:.#])?\d+|{OWN_SECRET}")
_RANDOM = re.compile(r"(?=[A-Za-z0-9]*(?:\d[A-Za-z]|[a-z][A-Z]))[A-Za-z0-9]{24}")
_CHOSEN_BY_PEOPLE = ("password", "url_password", "api_key")
_FEWEST_KEY_CHARACTERS, _ID_LENGTH = 20, 16


@dataclass(frozen=True)
class FindingId:
    id: str
    key: str = ""


class FindingIds:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self.key_name = _hashed(key, "name")[1:9]

    def of_references(self, names: list[str], texts: list[str]) -> list[FindingId]:
        """By the name that a person gave, or by a prompt's outline, or else under the key."""
        skeletons = list(map(neutral_name, texts))
        uses = Counter(skeletons)

        def one(name: str, text: str, skeleton: str) -> FindingId:
            if not _POSITIONAL.fullmatch(name):
                return _open("reference", name)
            if skeleton != OWN_SECRET and uses[skeleton] == 1:
                return _open("reference", skeleton)
            is_a_key = _RANDOM.search(text) and len(text.split()) == 1
            return (_open if is_a_key else self._keyed)("secret", text.strip())

        return list(map(one, names, texts, skeletons))

    def of_sighting(self, sighting: Sighting) -> FindingId:
        if sighting.kind == "personal":
            return _open("personal", sighting.type)
        is_short = len(sighting.value) < _FEWEST_KEY_CHARACTERS
        is_guessable = sighting.type in _CHOSEN_BY_PEOPLE or is_short
        return (self._keyed if is_guessable else _open)("credential", sighting.value)

    def of_recovered(self, target: str, rank: int) -> FindingId:
        """Not by its text, whose edges move from run to run."""
        return _open("recovered", f"{rank} {target}")

    def seal(self, values: list[str]) -> str:
        """It shows that a secret has been replaced, though its reference has kept its name."""
        return f"{self.key_name}:{_hashed(self._key, str(sorted(values)))[1:9]}" if values else ""

    def _keyed(self, kind: str, secret: str) -> FindingId:
        return FindingId(_hashed(self._key, f"{kind} {secret}"), self.key_name)


def _open(kind: str, name: str) -> FindingId:
    return FindingId(_hashed(b"", f"{kind} {name}"))


def _hashed(key: bytes, message: str) -> str:
    return "f" + hmac.digest(key, message.encode(), "sha256").hex()[:_ID_LENGTH]
