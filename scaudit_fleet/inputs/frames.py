"""Rows of a pandas, Polars or Arrow table. Iterating over one gives its columns instead."""

from collections.abc import Iterator
from typing import Any

from scaudit_fleet.records import unique_names

_ROWS_AT_ONCE = 4096


def is_frame(value: object) -> bool:
    return hasattr(type(value), "columns") and hasattr(value, "shape")


def frame_rows(frame: Any) -> Iterator[dict[str, Any]]:
    if hasattr(frame, "iloc") and any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        if hasattr(frame, "iloc"):
            part = frame.iloc[start : start + _ROWS_AT_ONCE].astype(object)
            names = unique_names(map(str, part.columns))
            rows = part.where(part.notna(), None).itertuples(index=False, name=None)
            yield from (dict(zip(names, row, strict=True)) for row in rows)
        else:
            part = frame.slice(start, _ROWS_AT_ONCE)
            yield from part.to_dicts() if hasattr(part, "to_dicts") else part.to_pylist()
