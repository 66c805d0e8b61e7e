"""Hides what differs between two runs of a program, so that their traces can be compared."""

import re
import subprocess

LEADING_PID = re.compile(r"^(?:\[pid +(\d+)\] |(\d+) +)", re.MULTILINE)
TIME = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?|\d+\.\d{3,}")


def mask_pids(text):
    """Replace each pid that starts a line with 1, 2, ... in order of appearance, everywhere."""
    pids = dict.fromkeys(match[1] or match[2] for match in LEADING_PID.finditer(text))
    order = {pid: str(index) for index, pid in enumerate(pids, 1)}
    text = LEADING_PID.sub(lambda match: " ".join(match[0].split()) + " ", text)
    return re.sub(r"\b\d+\b", lambda number: order.get(number[0], number[0]), text)


def next_pid():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def with_pids_of_one_width(function, *tracers):
    """Return function(tracer) for each. A pid's width decides the padding, which no mask undoes."""
    while True:
        first = next_pid()
        results = [function(tracer) for tracer in tracers]
        if len(str(first)) == len(str(next_pid())):
            return results


def mask_addresses(text):
    return re.sub(r"0x[0-9a-f]{8,}", "ADDRESS", text)


def mask_cpu_times(text):
    return re.sub(r"(si_[us]time)=\d+( /\*.*?\*/)?", r"\1=TICKS", text)


def mask_times(text):
    """Turn the digits of times into zeros, which keeps their format and width."""
    return TIME.sub(lambda time: re.sub(r"\d", "0", time[0]), text)
