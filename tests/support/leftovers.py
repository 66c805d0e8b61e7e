"""Notes what one spoor holds, to see that it all goes. Others may run beside it."""

import contextlib
import ctypes
import os
import re
import struct
from pathlib import Path

from support.processes import state_of, wait_until
from support.uprobes import definitions_left_by

SYS_BPF = 321
GET_NEXT_ID = {"prog": 11, "map": 12, "btf": 23, "link": 31}


def bpf_object_exists(kind, number):
    request = ctypes.create_string_buffer(struct.pack("III", number - 1, 0, 0), 12)
    found = ctypes.CDLL(None).syscall(SYS_BPF, GET_NEXT_ID[kind], request, len(request)) == 0
    return found and struct.unpack("III", request)[1] == number


def is_alive(pid):
    try:
        return state_of(pid) != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def helpers_of(pid):
    """Return the children that are copies of spoor."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(child) for child in children if os.path.exists(f"/proc/{child}/exe")
            and os.path.samefile(f"/proc/{child}/exe", f"/proc/{pid}/exe")]


class Holdings:
    def __init__(self, pid):
        self.pid = pid
        self.processes = [pid, *helpers_of(pid)]
        self.objects, self.files = set(), set()
        for holder in self.processes:
            for descriptor in Path(f"/proc/{holder}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    self._note(descriptor)

    def _note(self, descriptor):
        details = (descriptor.parent.with_name("fdinfo") / descriptor.name).read_text()
        self.objects |= {(kind, int(number)) for kind, number in
                         re.findall(r"^(prog|map|btf|link)_id:\s*(\d+)", details, re.MULTILINE)}
        if descriptor.readlink().name.startswith("spoor-"):
            self.files.add(descriptor.readlink())

    def left(self):
        return [*filter(is_alive, self.processes), *filter(Path.exists, self.files),
                *(item for item in self.objects if bpf_object_exists(*item))]

    def assert_gone(self):
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not self.left(), "all is gone")
        assert self.left() == []
        assert definitions_left_by(self.pid) == []
