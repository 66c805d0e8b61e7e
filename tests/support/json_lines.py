"""A strict reader for spoor's JSON output."""

import json


def object_without_duplicates(pairs):
    keys = [key for key, _ in pairs]
    if len(set(keys)) != len(keys):
        raise ValueError(f"duplicate key among {keys}")
    return dict(pairs)


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def parse_event(line: bytes) -> dict:
    event = json.loads(line.decode("utf-8"), object_pairs_hook=object_without_duplicates,
                       parse_constant=refuse_constant)
    if not isinstance(event, dict):
        raise ValueError("not an object")
    # Python reads an escaped lone surrogate, which has no UTF-8 form; encoding it raises.
    json.dumps(event, ensure_ascii=False).encode("utf-8")
    return event


def parse_events(data: bytes) -> list[dict]:
    """Return one object a line. Raises ValueError on anything that a strict parser refuses."""
    events = []
    for line in data.splitlines():
        try:
            events.append(parse_event(line))
        except ValueError as error:
            raise ValueError(f"{error}: {line[:2000]!r}") from None
    return events
