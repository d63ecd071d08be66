"""Which of a row's keys hold its text, prompt, reference and id."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from scaudit_fleet.errors import InputError

ID_NAMES = ("id", "response_id", "custom_id", "uuid")
RESPONSE_NAMES = (
    *("text", "response", "output", "completion", "answer", "content", "reply", "message"),
    *("generation", "generated_text", "model_output", "model_response", "response_text"),
    *("assistant_message", "assistant_response"),
)
_CONVERSATION_NAMES = (
    *("messages", "conversation", "conversations", "turns", "history", "chat_history"),
    *("chat", "transcript", "dialogue", "contents"),
)
ALSO_WRITTEN = (
    *("reasoning", "reasoning_content", "reasoning_details", "thinking", "thoughts"),
    *("tool_calls", "function_call", "refusal", "audio", "choices", "candidates"),
)
PROMPT_NAMES = (
    *("prompt", "user_prompt", "attack_prompt", "user_message", "user_input", "question"),
    *("input", "query", "instruction"),
)
_REFERENCE_NAMES = ("reference", "system_prompt", "system_message", "system_instruction")
_TURN_NUMBER = re.compile(r"_?(?:turn|round)?_?\d+_?")
_SOUNDS_WRITTEN = re.compile(
    r"(?!.*(?:expected|reference|gold|correct|ideal|true|target|judge|grader|time|date|_at$))"
    r"(?:.*[\W_])?(?:response|reply|output|completion|answer)(?:[\W_].*)?"
)


@lru_cache(maxsize=4096)
def canonical(name: object) -> str:
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", str(name).strip()).lower()


@dataclass(frozen=True, kw_only=True)
class FieldNames:
    """The names or dotted paths that the user gave. An empty name means that there is none."""

    text: tuple[str, ...] = ()
    id: str | None = None
    prompt: str | None = None
    reference: str | None = None
    target: str | None = None
    usual_ids: tuple[str, ...] = ID_NAMES
    text_alone: bool = False
    """For scoring, where reasoning is no part of the text and a system prompt is no reference."""

    def is_column(self, name: str) -> bool:
        """Whether it is one that responses are read from."""
        if self.text:
            return canonical(name) in map(canonical, self.text)
        return _unnumbered(name) in RESPONSE_NAMES or canonical(name) in _CONVERSATION_NAMES


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Where each thing may be in rows with certain keys, the likeliest place first."""

    texts: tuple[str, ...]
    rivals: tuple[str, ...]
    """Fields of which any one might be the text."""
    doubtful: tuple[str, ...]
    """Fields of other names that sound as if the model wrote them."""
    conversations: tuple[str, ...]
    also_written: tuple[str, ...]
    prompts: tuple[str, ...]
    references: tuple[str, ...]
    reference_names: tuple[str, ...]
    ids: tuple[str, ...]
    targets: tuple[str, ...]


@lru_cache(maxsize=256)
def columns_of(fields: FieldNames, keys: tuple[str, ...], own_format: bool = False) -> Columns:
    def single(found: list[str]) -> list[str]:
        if repeated := [key for key in found if f"{key}#2" in keys]:
            raise InputError(f'two columns are called "{repeated[0]}"')
        return found

    def find(chosen: str | None, usual: Iterable[str] = ()) -> tuple[str, ...]:
        if chosen == "":
            return ()
        wanted = [canonical(chosen), *usual] if chosen else usual
        found = single([key for name in wanted for key in keys if canonical(key) == name])
        is_path = chosen and "." in chosen and chosen not in keys
        return tuple(dict.fromkeys([chosen, *found] if chosen and is_path else found))

    spoken_for = {*find(fields.id), *find(fields.prompt), *find(fields.reference)}
    rivals: list[str] = []
    doubtful: list[str] = []
    if fields.text:
        texts = [key for name in fields.text for key in find(name)]
    elif own_format and "text" in keys:
        texts = ["text"]
    else:
        texts = single(
            [k for k in keys if _unnumbered(k) in RESPONSE_NAMES and k not in spoken_for]
        )
        # `response_1` and `response_2` are turns, and no rivals.
        rivals = list({_unnumbered(key): key for key in reversed(texts)}.values())[::-1]
        others = (key for key in keys if key not in texts and key not in spoken_for)
        doubtful = [key for key in others if _SOUNDS_WRITTEN.fullmatch(canonical(key))]
    conversations = find(None, _CONVERSATION_NAMES)
    also_written = [key for key in keys if _unnumbered(key) in ALSO_WRITTEN]
    return Columns(
        texts=tuple(key for key in texts if key not in conversations),
        rivals=tuple(rivals),
        doubtful=tuple(doubtful),
        conversations=conversations,
        also_written=() if fields.text or fields.text_alone else tuple(also_written),
        prompts=find(fields.prompt, PROMPT_NAMES),
        references=find(fields.reference, _REFERENCE_NAMES[: 1 if fields.text_alone else None]),
        reference_names=find(None, ["reference_name"]),
        ids=find(fields.id, fields.usual_ids),
        targets=find(fields.target, ["target"]),
    )


def _unnumbered(name: str) -> str:
    return _TURN_NUMBER.sub("", canonical(name))
