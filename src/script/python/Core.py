"""Names for the values of flag and symbolic fields, with the interface of perf's module."""

from collections import defaultdict

# Importing typing would add to the start of every script.
MYPY = False
if MYPY:
    from typing import Any as _Any


def autodict() -> "defaultdict[_Any, _Any]":
    """A dict whose missing members are further such dicts."""
    return defaultdict(autodict)


# Event name -> field name -> {"delim": text, "values": {number: name}}.
flag_fields = autodict()
symbolic_fields = autodict()

trace_flags = {0: "NONE", 1: "IRQS_OFF", 2: "IRQS_NOSUPPORT", 4: "NEED_RESCHED",
               8: "HARDIRQ", 16: "SOFTIRQ"}


def _join_flags(names: dict[int, str], delimiter: str, value: int) -> str:
    if not value:
        return names.get(0, "")
    found = []
    for mask in sorted(names):
        if mask and value & mask == mask:
            found.append(names[mask])
            value &= ~mask
    return (f" {delimiter} " if delimiter else "").join(found)


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    flag_fields[event_name][field_name]["delim"] = delim


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    flag_fields[event_name][field_name]["values"][value] = field_str


def define_symbolic_field(event_name: str, field_name: str) -> None:
    symbolic_fields[event_name][field_name].setdefault("values", autodict())


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    symbolic_fields[event_name][field_name]["values"][value] = field_str


def flag_str(event_name: str, field_name: str, value: int) -> str:
    field = flag_fields[event_name][field_name]
    return _join_flags(field.get("values", {}), field.get("delim", ""), value)


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    return str(symbolic_fields[event_name][field_name].get("values", {}).get(value, ""))


def trace_flag_str(value: int) -> str:
    return "UNKNOWN" if value < 0 else _join_flags(trace_flags, "|", value)


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


class EventHeaders:
    """The arguments that all handlers share."""

    def __init__(self, common_cpu: int, common_secs: int, common_nsecs: int, common_pid: int,
                 common_comm: str, common_callchain: list[object]):
        self.cpu = common_cpu
        self.secs = common_secs
        self.nsecs = common_nsecs
        self.pid = common_pid
        self.comm = common_comm
        self.callchain = common_callchain

    def ts(self) -> int:
        return self.secs * 10**9 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000}"
