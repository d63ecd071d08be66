"""Numbers the records' targets and attacks, in an order that theirs cannot change."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.pipeline.engine import Job
from scaudit_fleet.pipeline.tables import ByRecord, JsonRows, digest_rows
from scaudit_fleet.pipeline.upload import NO_TEXT
from scaudit_fleet.text import DIGEST_BYTES


@dataclass(frozen=True)
class Attacks:
    target_names: JsonRows[str]
    targets: ByRecord
    attacks: ByRecord
    """Equal where the attacker wrote the same. A record with no prompt has a number of its own."""
    prompt_keys: ByRecord
    """Zeros for a record with no prompt."""


def number_attacks(job: Job) -> Attacks:
    targets, attacks, prompts = list[str](), list[str](), []
    for page in job.pages():
        blanks = [NO_TEXT] * len(page.ids)
        targets += page.sources.get("targets", blanks)
        attacks += page.attacks or blanks
        keys = (key or "00" * DIGEST_BYTES for key in page.prompts or blanks)
        prompts.append(bytes.fromhex("".join(keys)))
    target_of = {name: n for n, name in enumerate(sorted(set(targets)))}
    attack_of = {name: n for n, name in enumerate(sorted(set(attacks) - {NO_TEXT}))}
    return Attacks(
        JsonRows.of(str, target_of),
        np.array([target_of[name] for name in targets], np.int64),
        np.array(
            [attack_of.get(each, n) for n, each in enumerate(attacks, len(attack_of))], np.int64
        ),
        digest_rows(prompts),
    )
