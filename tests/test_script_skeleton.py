"""spoor script -g."""

import re
from pathlib import Path

import pytest

from support.locations import SPOOR
from support.programs import program
from support.scripts import (checked, perf_recording, perf_tracepoint_recording, probe_recording,
                             recording, script, written)

pytestmark = pytest.mark.host_only
FILES = {"python": "spoor-script.py", "perl": "spoor-script.pl"}
both = pytest.mark.parametrize("language", FILES)


def generated_output(language, *arguments):
    script("-g", language, *arguments)
    result = script("-s", FILES[language], *arguments)
    assert result.stderr == ""
    return result.stdout


@both
def test_mallocs_with_their_stacks(language):
    checked(SPOOR, "record", "--call-graph=dwarf", "-e", "uprobe:libc:malloc bytes", "seq", "5")
    text = script().stdout.split("\n\n")[:-1]
    hits = generated_output(language).split("\n\n")[:-1]
    assert len(hits) == len(text) > 0
    for hit, block in zip(hits, text):
        assert re.search(r"bytes=\d+\n", hit)[0] in block
        assert re.search(r"\n\t\[\w+\] \w*malloc\n", hit) and "[cut" not in hit
        assert re.search(r"\] main\n.*\] _start$", hit, re.DOTALL)


def awkward_names():
    names = "class lambda context common_pid print address _ a flag_str __debug__".split()
    fields = " ".join(f"{name}=%di:s32" for name in names)
    return recording("-e", f"uprobe:{program('scripted')}:measure {fields} bad=+0(%di):u8")


def samples():
    return perf_recording("-g", "-e", "page-faults/period=1/")


@pytest.mark.parametrize("data, expected", [
    (recording, r"syscalls:sys_exit_write .* __syscall_nr=1, ret=3\n"),
    (probe_recording, r'in=-1, from=plain\n\t\[\w+\] measure\n\t\[\w+\] main\n'),
    (awkward_names, r"class=2, lambda=2, context=2, common_pid=2, .* __debug__=2, bad=None\n"),
    (perf_tracepoint_recording, r"prev_state=S, "),
    (samples, r"page-faults.* symbol=_start, "),
])
def test_runs_as_it_is_and_alike_in_both_languages(data, expected):
    def alike(text):
        text = re.sub(r"^(\w+?)(?:__|::)(\w+) +", r"\1:\2 ", text, flags=re.MULTILINE)
        return text.replace("=undef", "=None")

    python, perl = (alike(generated_output(language, "-i", data())) for language in FILES)
    assert re.search(expected, python)
    assert python == perl


@both
def test_only_an_unedited_file_is_replaced(language):
    path = Path(FILES[language])
    script("-g", language, "-i", probe_recording())
    script("-g", language, "-i", recording())
    assert "sys_enter_write" in path.read_text()
    edited = path.read_text().replace("sys_enter_write", "sys_enter_wrote")
    path.write_text(edited)
    assert "has been edited" in script("-g", language, "-i", recording(), status=1).stderr
    assert path.read_text() == edited
    script("-g", language, "-i", recording(), "-o", "other")
    assert "sys_enter_write" in Path("other").read_text()


@both
def test_arguments_are_shown_decoded(language):
    checked(SPOOR, "record", "sh", "-c", r"printf 'a\tb' >out; cat missing; exit 0")
    text = generated_output(language)
    for expected in (r'enter_openat .*, dirfd=AT_FDCWD, pathname="out", flags=O_WRONLY\|O_CREAT',
                     r'enter_write .*, fd=1, buf="a\\tb", count=3\n',
                     r"enter_read .*, fd=3, count=832\n",
                     r'exit_read .*, buf="\\177ELF.*, ret=832\n',
                     r"exit_openat .*, ret=-1 ENOENT ",
                     r"signal_deliver .* sig=17, \{si_signo=SIGCHLD, si_code=CLD_EXITED"):
        assert re.search(expected, text), expected
    assert "has: dirfd, pathname, flags\n" in Path(FILES[language]).read_text()


@pytest.mark.parametrize("name, text", [("x.py", """
    from perf_trace_context import decoded_event
    def syscalls__sys_enter_chdir(name, context, cpu, secs, nsecs, pid, comm, chain, nr, filename):
        print(decoded_event()["args"]["path"], filename > 4096)
    def syscalls__sys_exit_chdir(name, context, cpu, secs, nsecs, pid, comm, chain, nr, ret):
        print(decoded_event()["error"], ret)
"""), ("x.pl", r"""
    use lib "$ENV{PERF_EXEC_PATH}/scripts/perl/Perf-Trace-Util/lib";
    use Perf::Trace::Context;
    sub syscalls::sys_enter_chdir {
        print decoded_event()->{args}{path}, $_[9] > 4096 ? " True\n" : "\n";
    }
    sub syscalls::sys_exit_chdir { print decoded_event()->{error}, " $_[9]\n" }
""")])
def test_a_handler_has_both_registers_and_values(name, text):
    checked(SPOOR, "record", "-e", "chdir", "sh", "-c", "cd /missing; exit 0")
    assert script("-s", written(name, text)).stdout == "/missing True\nENOENT -2\n"


@both
def test_a_value_that_is_cut_is_marked(language):
    checked(SPOOR, "record", "-s", "4", "-e", "uprobe:libc:write text=$arg2:buffer[$arg3]",
            "sh", "-c", "printf abc; printf abcdef")
    assert re.findall(r" text=(.*)", generated_output(language)) == ["abc", "abcd (cut: text)"]
