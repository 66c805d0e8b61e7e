"""Picks marks and spans out of traces, and steers programs/marking.c."""

import subprocess

from support.live import wait_for_line
from support.programs import program


def of_kind(events, kind):
    return [event for event in events if event["kind"] == kind]


def messages(events):
    return [mark["message"] for mark in of_kind(events, "mark")]


def marks_of(spoor, *command, **options):
    """Return the events of a command and its children, with no call selected."""
    return spoor.trace("--json", "-f", "-e", "marks", *command, **options).events


def start_on_request(start, wrapper=()):
    process = start(*wrapper, program("marking"), "on_request", stdin=subprocess.PIPE)
    wait_for_line(process.stdout, "ready")
    return process


def request(process, count):
    """Return how many marks the process has evaluated so far."""
    print(count, file=process.stdin, flush=True)
    return int(wait_for_line(process.stdout, "done").split()[1])
