"""Runs the C unit tests, which Meson builds from unit/*_test.c."""

import pytest

from support import processes
from support.locations import BUILD, TESTS

pytestmark = pytest.mark.host_only


@pytest.mark.parametrize("name", sorted(source.stem for source in TESTS.glob("unit/*_test.c")))
def test_unit(name):
    result = processes.run([BUILD / "tests/unit" / name, TESTS / "recordings/version1.data"])
    assert result.returncode == 0, result.stdout + result.stderr
