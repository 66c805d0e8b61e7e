"""scripts/quickstart builds a working spoor in a fresh Debian 13, or in $DEBIAN_SUITE."""

import os
import re

import pytest

from support.debian_root import DebianRoot

pytestmark = [pytest.mark.host_only, pytest.mark.unsanitized]

SPOOR = "/build/spoor"
# Falling back to ptrace would hide a program that the verifier refuses.
BPF = "--backend=bpf"
PROGRAM = """\
#include <unistd.h>

struct order { int count; const char *item; };

__attribute__((noipa)) int deliver(struct order *order)
{
\treturn write(1, order->item, 0) + order->count;
}

__attribute__((noipa)) int take_order(int count)
{
\treturn 2 * deliver(&(struct order){ count, "tea" });
}

int main(void)
{
\treturn take_order(3) + take_order(4) != 14;
}
"""
PROBE = "uprobe:./shop:deliver count=order->count item=order->item:string"
SCRIPTS = {
    "orders.py": """
def on_event(event):
    if event["kind"] == "probe":
        print("order", event["args"]["count"], event["args"]["item"])
""",
    "orders.pl": """
sub on_event {
    my ($event) = @_;
    print "order $event->{args}{count} $event->{args}{item}\\n" if $event->{kind} eq "probe";
}
""",
}


@pytest.fixture(scope="module")
def fresh_root(tmp_path_factory):
    root = DebianRoot(os.environ.get("DEBIAN_SUITE", "trixie"), tmp_path_factory.mktemp("root"))
    yield root
    root.remove()


@pytest.fixture(scope="module")
def quickstart_output(fresh_root):
    # Debug information takes time, and changes no code.
    output = fresh_root.run("SPOOR_BUILD=/build", "CFLAGS=-g0", "/spoor/scripts/quickstart")
    fresh_root.run("apt-get", "autoclean")
    return output


@pytest.fixture(scope="module")
def root(fresh_root, quickstart_output):
    fresh_root.write("shop.c", PROGRAM)
    # Compressed, as distributions ship debug information.
    fresh_root.run("gcc", "-O2", "-g", "-gz", "shop.c", "-o", "shop")
    return fresh_root


def test_it_ends_with_a_trace(root, quickstart_output):
    example = quickstart_output.rpartition("\n$ ")[2]
    # The program's line can fall anywhere in the trace, as they share a pipe.
    before, version, after = example.partition((root.folder / "etc/debian_version").read_text())
    assert version, example
    assert 'openat(AT_FDCWD, "/etc/debian_version", O_RDONLY) = 3' in before + after
    assert (before + after).endswith("+++ exited with 0 +++\n")


def test_the_compilers_have_no_warning(quickstart_output):
    assert re.findall(r".*:\d+:\d+: warning: .*", quickstart_output) == []


def test_it_installs_no_other_architecture(root):
    packages = root.run("dpkg-query", "--show", "--showformat=${Package}\n").split()
    assert "libbpf-dev" in packages
    assert [name for name in packages if re.search("multilib|-cross$|-i386$", name)] == []


@pytest.mark.parametrize("options, descriptor", [([], "3"), (["-y"], "3</root/shop.c>")])
def test_a_trace(root, options, descriptor):
    root.run(SPOOR, BPF, *options, "-o", "log", "-e", "read", "head", "-c", "8", "shop.c")
    trace = root.run("cat", "log")
    assert re.search(rf'^read\({descriptor}, "#include", 8\) += 8$', trace, re.MULTILINE)


def test_a_probe(root):
    trace = root.run(SPOOR, BPF, "-e", PROBE, "./shop")
    assert re.findall(r"count=(\d+).*item=(\"\w+\")", trace) == [("3", '"tea"'), ("4", '"tea"')]


def test_a_backtrace(root):
    root.run(SPOOR, "record", BPF, "--stack-trace=source", "-e", "write", "-o", "stacks.data",
             "./shop")
    report = root.run(SPOOR, "report", "-i", "stacks.data")
    frames = re.findall(r"shop\((\w+)\+.*shop\.c:(\d+)", report)
    assert frames == 2 * [("deliver", "7"), ("take_order", "12"), ("main", "17")], report


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script(root, name):
    root.write(name, SCRIPTS[name])
    root.run(SPOOR, "record", BPF, "-e", PROBE, "-o", f"{name}.data", "./shop")
    assert root.run(SPOOR, "script", "-i", f"{name}.data", "-s", name) == (
        "order 3 tea\norder 4 tea\n")


def test_the_oldest_verifier_takes_what_the_new_clang_makes(root):
    """Linux 6.1 rounds each frame up the most, so it is the first to find the stack too deep."""
    record = f"record {BPF} -o /dev/shm/trace.data"
    runs = [BPF, f"{BPF} -y", record,
            f"{record} -g --duration 0.001 -e all,uring,marks,sched,faults,cpu-clock -e '{PROBE}'"]
    script = "".join(f"{SPOOR} {run} ./shop\n" for run in runs)
    output = root.run_in_guest("linux-image-cloud-amd64", "sh", "-ec", script)
    assert len(re.findall(r"exited with 0|spoor: recorded", output)) == len(runs), output


def test_warnings_are_errors_only_on_request(root):
    def compilations():
        commands = root.run("ninja", "-C", "/build", "-t", "commands").splitlines()
        return [set(command.split()) for command in commands if " -c " in command
                and " -MD " in command]

    before = compilations()
    assert any("bpf" in words for words in before)
    assert not any("-Werror" in words for words in before)
    root.run("meson", "configure", "-Dwerror=true", "/build")
    root.run("ninja", "-C", "/build", "build.ninja")
    assert [words >= {"-Wall", "-Wextra", "-Werror"} for words in compilations()] == (
        [True] * len(before))
