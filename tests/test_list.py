"""spoor list shows the calls, each with its description."""

import pytest

pytestmark = pytest.mark.host_only


def rows(spoor, *arguments):
    return [line.split(None, 3) for line in spoor.run("list", *arguments).stdout.splitlines()]


def test_name_number_classes_and_signature(spoor):
    assert rows(spoor, "syscall", "creat") == [
        ["creat", "85", "%desc,%file", "(pathname: path, mode: mode) -> fd"]]


def test_globs_and_classes(spoor):
    assert [row[0] for row in rows(spoor, "syscall", "dup?")] == ["dup2", "dup3"]
    assert {"socket", "sendmsg"} <= {row[0] for row in rows(spoor, "syscall", "%network")}
    assert spoor.run("list", "syscall", "no-such*").returncode == 1


@pytest.mark.parametrize("arguments, least", [
    (["syscall"], 385), (["syscall", "--abi=i386"], 460), (["uring"], 65)])
def test_every_call_has_a_description(spoor, arguments, least):
    listed = rows(spoor, *arguments)
    assert len(listed) >= least
    assert [row[0] for row in listed if not row[3].startswith("(")] == []
