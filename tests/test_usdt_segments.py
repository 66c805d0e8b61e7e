"""lld starts a file's data in the page in which its RELRO segment ends."""

import pytest

from support.uprobes import built


@pytest.mark.host_only
@pytest.mark.parametrize("layout, is_warned", [("noseparate-code", True),
                                               ("separate-loadable-segments", False)])
def test_a_semaphore_is_set_or_warned_of(spoor, layout, is_warned):
    library = built("member.c", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld",
                    f"-Wl,-e,enter,-z,{layout}", "-DNAME=inner", "-DFACTOR=10")
    result = spoor.run("-e", f"usdt:{library}:member:scaled",
                       built("member_loader.c"), library, "0")
    assert ("may never fire" in result.stderr) == is_warned
    assert is_warned or "scaled(arg1=20)" in result.stderr
