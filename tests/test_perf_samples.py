"""What a perf.data's samples say only together with others, or with their event's attributes."""

import random
import struct

import pytest

from support.made_perf_data import (COMM, EXIT, FORK, IN_KERNEL, PID, ROUND, SAMPLE, SAMPLE_ID,
                                    SAMPLE_READ, SAMPLE_TID, SAMPLE_TIME, made_event, made_file,
                                    made_mapping, made_record, made_sample)
from support.overview import folded
from support.trace_data import events

pytestmark = pytest.mark.host_only

SAMPLE_CALLCHAIN, FORMAT_ID, FORMAT_GROUP = 32, 4, 8
CALLCHAIN_DEFERRED, ID_INDEX = 22, 69
USER_DEFERRED = 2**64 - 640
INHERIT, COMM_EXEC = 2, 1 << 13
NO_USER, NO_KERNEL, NO_HYPERVISOR, PRECISE, NO_HOST, NO_GUEST = (
    1 << bit for bit in (4, 5, 6, 15, 19, 20))
LOST = "the deferred user frames did not come"


def life(kind, time, tid):
    return made_record(kind, struct.pack("<IIIIQ", PID, PID, tid, PID, time), time)


def execve(time):
    return made_record(COMM, struct.pack("<II8s", PID, PID, b"new"), time, COMM_EXEC)


def test_unnamed_events_are_called_as_in_perf(spoor):
    user_only = NO_KERNEL | NO_HYPERVISOR
    names = {"cycles": (0, 0, NO_GUEST), "branch-misses": (0, 5, 0),
             "ref-cycles:G": (0, 9, NO_HOST),
             "instructions:uppH": (0, 8 << 32 | 1, user_only | 2 * PRECISE | NO_GUEST),
             "task-clock:kh": (1, 1, NO_USER), "major-faults": (1, 6, 0),
             "LLC-stores": (3, 0x102, 0), "dTLB-prefetch-misses": (3, 0x10203, 0),
             "raw 0x1a8": (4, 0x1a8, 0), "mem:0x1000:rw": (5, 0, 0),
             "unknown event PMU=8 config=0x12": (8, 0x12, 0)}
    made_file(*(made_event(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID, config, [number], kind=kind,
                           flags=flags, breakpoint=(3, 0x1000))
                for number, (kind, config, flags) in enumerate(names.values(), 1)),
              *(made_sample(1, rest=struct.pack("<Q", n + 1)) for n in range(len(names))))
    assert [event["name"] for event in events(spoor)] == list(names)
    # Only a clock's period is a time.
    assert sum(folded(spoor, "--weight=time").values()) == 1000


def test_no_time_of_day_is_made_up(spoor):
    made_file(made_event(), made_sample(5 * 10**9))
    result = spoor.run("report", "-tt")
    assert result.stdout.startswith("5.000000 ") and "has no time of day" in result.stderr


def periods(spoor, *records):
    made_file(made_event(SAMPLE_TID | SAMPLE_TIME | SAMPLE_READ, 0, [1, 2],
                         FORMAT_GROUP | FORMAT_ID, flags=INHERIT), *records)
    return [event["period"] for event in events(spoor) if event["kind"] == "sample"]


def reading(time, tid, value, counter=1):
    return made_sample(time, tid, struct.pack("<3Q", 1, value, counter))


def test_an_inherited_group_counts_for_each_thread_and_cpu(spoor):
    assert periods(spoor, reading(1, PID, 100), reading(2, 7, 30), reading(3, PID, 110),
                   reading(4, 7, 5, counter=2), reading(5, 7, 50),
                   life(EXIT, 6, 7), life(FORK, 7, 7), reading(8, 7, 60),
                   life(EXIT, 9, PID), execve(10), reading(11, PID, 200)) == [
        100, 30, 10, 5, 20, 60, 140]


def test_a_cpus_group_counts_across_threads(spoor):
    index = made_record(ID_INDEX, struct.pack("<4Qq", 1, 1, 0, 0, -1))
    assert periods(spoor, index, reading(1, PID, 100), reading(2, 7, 130)) == [100, 30]


def waiting(time, cookie, tid=PID):
    return made_record(SAMPLE, struct.pack("<II4Q", PID, tid, time, 2, USER_DEFERRED, cookie),
                       misc=IN_KERNEL)


def deferred(time, cookie, frames, tid=PID):
    body = struct.pack(f"<{2 + len(frames)}Q", cookie, len(frames), *frames)
    return made_record(CALLCHAIN_DEFERRED, body, time, tid=tid)


def user_frames(spoor, *records):
    made_file(made_event(SAMPLE_TID | SAMPLE_TIME | SAMPLE_CALLCHAIN), *records)
    return [LOST if event["stack_cut"] == LOST
            else [int(frame["ip"], 16) for frame in event["stack"] if frame["symbol"] is None]
            for event in events(spoor) if event["kind"] == "sample"]


def test_deferred_frames_reach_each_sample_with_their_cookie(spoor):
    rounds = made_record(ROUND) * 3
    assert user_frames(spoor, waiting(1, 91), waiting(2, 92, 7), waiting(3, 91),
                       deferred(4, 92, [5], 7), rounds, deferred(5, 91, [1, 2, 3]), rounds,
                       waiting(6, 91)) == [[1, 2, 3], [5], [1, 2, 3], [1, 2, 3]]


@pytest.mark.parametrize("rest, others", [
    ([], []), ([life(EXIT, 2, PID)], []), ([deferred(2, 91, [])], []),
    ([waiting(2, 92), deferred(3, 92, [5])], [[5]]),
    ([execve(2), waiting(3, 91), deferred(4, 91, [5])], [[5]])],
    ids=["end", "exit", "empty", "lost", "execve"])
def test_deferred_frames_that_do_not_come_are_marked(spoor, rest, others):
    assert user_frames(spoor, waiting(1, 91), *rest) == [LOST, *others]


def test_a_deferred_frame_within_execve_lies_in_the_new_program(spoor):
    made_file(made_event(SAMPLE_TID | SAMPLE_TIME | SAMPLE_CALLCHAIN),
              made_mapping(1, 4096, "/bin/sh"), execve(2), waiting(3, 91),
              made_mapping(4, 4096, "/bin/true"), made_mapping(5, 8192, "/bin/false"),
              deferred(6, 91, [4096]))
    assert events(spoor)[-1]["stack"][0]["object"] == "/bin/true"


def test_deferred_frames_of_many_threads(spoor):
    generator = random.Random(1)
    cookies = {tid: tid << 32 for tid in range(1, 9)}
    records, wanted, come = [], [], set()
    for time in range(1, 3000):
        tid = generator.choice(list(cookies))
        if generator.random() < 0.6:
            records.append(waiting(time, cookies[tid], tid))
            wanted.append(cookies[tid])
            continue
        if generator.random() < 0.8:
            records += [deferred(time, cookies[tid], [cookies[tid]], tid), made_record(ROUND)]
            come.add(cookies[tid])
        cookies[tid] += 1
    assert user_frames(spoor, *records) == [[c] if c in come else LOST for c in wanted]
