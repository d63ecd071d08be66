"""A chat with a row for each message. A column may say which conversation each belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from scaudit_fleet.inputs.columns import ALSO_WRITTEN, RESPONSE_NAMES, canonical
from scaudit_fleet.inputs.conversations import ASKING_ROLES, SYSTEM_ROLES, role_of
from scaudit_fleet.inputs.fields import Row

_ROLES = SYSTEM_ROLES | ASKING_ROLES | {"assistant", "model", "gpt", "ai", "bot"}
_ROLE_COLUMNS = frozenset({"role", "Role", "from", "speaker", "Speaker"})
_CONTENT = ("content", "text", "message", "value", "parts")
_CONVERSATION_IDS = ("conversation_id", "session_id", "thread_id", "chat_id", "conversation")


def recognises(row: Row) -> bool:
    if _ROLE_COLUMNS.isdisjoint(row):
        return False
    message = _lowered(row)
    is_record = "id" in row and "text" in row and message.keys().isdisjoint(_CONVERSATION_IDS)
    if is_record or (message.keys() & RESPONSE_NAMES) - {*_CONTENT}:
        return False
    return role_of(message) in _ROLES and any(key in message for key in _CONTENT + ALSO_WRITTEN)


def read(rows: Iterable[Row]) -> Iterator[Row]:
    messages = list(rows)
    lowered = list(map(_lowered, messages))
    if len({role_of(row) in SYSTEM_ROLES | ASKING_ROLES for row in lowered}) == 1:
        yield from messages  # Nobody answers anybody, so these are records that have a role.
        return
    conversations: dict[object, list[Row]] = defaultdict(list)
    for row in lowered:
        conversations[next((row[key] for key in _CONVERSATION_IDS if key in row), None)].append(row)
    for name, own in conversations.items():
        said = _CONTENT + ALSO_WRITTEN
        shared = {k: v for k, v in own[0].items() if all(row.get(k) == v for row in own)}
        yield {key: value for key, value in shared.items() if key not in said} | {
            "id": name,
            "messages": [
                {"role": role_of(row)} | {key: row[key] for key in row if key in said}
                for row in own
            ],
        }


def _lowered(row: Row) -> Row:
    return {canonical(key): value for key, value in row.items()}
