"""A full run leaves no test out for good, and none at all once the kernel programs change."""

import re
import shutil
from pathlib import Path

import pytest

from support import guest_plan
from support.locations import TESTS

pytestmark = pytest.mark.host_only

KERNELS = [Path(name) for name in ("6.1", "6.12", "6.18", "newest")]


def takes(guest, position):
    part, parts = map(int, guest.options[-1].partition("=")[2].split("/"))
    return position % parts == part % parts


@pytest.mark.parametrize("turn", range(12))
def test_after_a_change_each_test_runs_with_and_without_full_preemption(turn):
    guests = guest_plan.plan(KERNELS, turn, True)
    assert (KERNELS[-1], "full") in [guest[:2] for guest in guests]
    for position in range(8):
        modes = [guest.preemption for guest in guests if takes(guest, position)]
        assert sorted(modes) == ["", "full"]


def test_in_time_each_test_meets_each_guest():
    stride = guest_plan.SAMPLE_STRIDE
    met = {(guest.kernel, guest.preemption, position) for turn in range(3 * stride)
           for guest in guest_plan.plan(KERNELS, turn, False)
           for position in range(stride) if takes(guest, position)}
    assert len(met) == len(KERNELS) * 2 * stride


def test_a_change_to_a_kernel_program_is_noticed(tmp_path):
    for folder in "include", "src/abi", "src/arch", "src/bpf":
        shutil.copytree(TESTS.parent / folder, tmp_path / folder)
    assert guest_plan.kernel_sources_digest(tmp_path) == guest_plan.kernel_sources_digest()
    with open(tmp_path / "src/bpf/calls.h", "a") as file:
        file.write("\n")
    assert guest_plan.kernel_sources_digest(tmp_path) != guest_plan.kernel_sources_digest()


def test_the_digest_covers_all_that_the_kernel_programs_include():
    sources = guest_plan.kernel_sources()
    for source in sources:
        names = re.findall(r'^#(?:include|define \w+_HEADER) (?:"(.*)"|<(spoor/.*)>)',
                           source.read_text(), re.MULTILINE)
        for own, public in names:
            assert TESTS.parent / (f"src/{own}" if own else f"include/{public}") in sources
