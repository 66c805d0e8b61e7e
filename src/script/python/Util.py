"""Small conveniences, with the interface of perf's module."""

# Scripts get `errno` and `os` from here too.
import errno
import os  # noqa: F401

import perf_trace_context as _spoor  # type: ignore[import]

FUTEX_WAIT = 0
FUTEX_WAKE = 1
FUTEX_PRIVATE_FLAG = 128
FUTEX_CLOCK_REALTIME = 256
FUTEX_CMD_MASK = ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME)

NSECS_PER_SEC = 10**9


def avg(total: float, n: int) -> float:
    return total / n


def nsecs(secs: int, nsecs: int) -> int:
    return secs * NSECS_PER_SEC + nsecs


def nsecs_secs(nsecs: int) -> int:
    return nsecs // NSECS_PER_SEC


def nsecs_nsecs(nsecs: int) -> int:
    return nsecs % NSECS_PER_SEC


def nsecs_str(nsecs: int) -> str:
    return "%5d.%09d" % divmod(nsecs, NSECS_PER_SEC)


def add_stats(dict: dict[object, tuple[float, float, float, int]], key: object,
              value: float) -> None:
    """Keeps (least, most, average, count). As in perf, the average halves older values' weight."""
    if key in dict:
        least, most, average, count = dict[key]
        dict[key] = (min(least, value), max(most, value), (average + value) / 2, count + 1)
    else:
        dict[key] = (value, value, value, 1)


def clear_term() -> None:
    print("\x1b[H\x1b[2J")


def syscall_name(id: int) -> str:
    return str(_spoor._syscall_name(id) or id)


def strerror(nr: int) -> str:
    return errno.errorcode.get(abs(nr), f"Unknown {nr} errno")
