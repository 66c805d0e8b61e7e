"""--help, the man pages, and completion."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import processes
from support.locations import BUILD, SPOOR, TESTS

pytestmark = pytest.mark.host_only

SUBCOMMANDS = ["trace", "record", "report", "summary", "script", "export", "probe", "list",
               "doctor"]
PACKAGING = TESTS.parent / "packaging"
COMPLETIONS = [
    ("spoor docto", "doctor"),
    ("spoor --follow-f", "--follow-forks"),
    ("spoor report --no-pa", "--no-pager"),
    ("spoor list --ab", "--abi"),
    ("spoor list trac", "tracepoint"),
    ("spoor -f -e pread6", "pread64"),
    ("spoor -e trace=close,pread6", "trace=close,pread64"),
    ("spoor -e %netw", "%network"),
    ("spoor record -e cpu-c", "cpu-clock"),
    ("spoor record -e sched:sched_process_exe", "sched:sched_process_exec"),
    ("spoor -e sdt_python:gc__st", "sdt_python:gc__start"),
    ("spoor export --format=fo", "--format=folded"),
    ("spoor script -g py", "python"),
]


@pytest.fixture
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{SPOOR.parent}:{os.environ['PATH']}")


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_help_is_short_and_starts_with_examples(spoor, subcommand):
    result = spoor.run(subcommand, "--help")
    usage, examples = result.stdout.split("\n\n")[:2]
    assert (result.returncode, result.stderr) == (0, "")
    assert usage.startswith("usage: spoor") and usage.count("\n") <= 1
    assert all(re.match("  (sudo )?spoor ", line) for line in examples.splitlines())
    assert result.stdout.count("\n") <= 60
    assert max(map(len, result.stdout.splitlines())) <= 110


def test_version(spoor):
    assert re.fullmatch(r"spoor \d+\.\d+\.\d+\n", spoor.run("--version").stdout)


def test_checking_options_runs_nothing(spoor):
    assert spoor.run("--check-options", "-f", "touch", "file").returncode == 0
    assert spoor.run("record", "--check-options", "--no-such-option").returncode == 1
    assert not os.listdir()


@pytest.mark.parametrize("subcommand", SUBCOMMANDS + ["script -p 1"])
def test_no_two_rows_share_an_option(spoor, subcommand):
    """In spoor trace, -a and -F mean one thing with a number and another without."""
    options = Counter(spoor.run(*subcommand.split(), "--list-options").stdout.split())
    assert {name for name, count in options.items() if count > 1} == (
        {"-a", "-F"} if subcommand == "trace" else set())


@pytest.mark.parametrize("line, message", [
    ("record --backend=bpf -kk true", "invalid option -- 'k'; see 'spoor record --help'"),
    ("report --json=1", "option '--json' doesn't allow an argument; see 'spoor report --help'"),
    ("-fo", "option requires an argument -- 'o'; see 'spoor --help'"),
    ("--string 5 true",
     "option '--string' is ambiguous; did you mean '--string-limit' or '--strings-in-hex'?"),
    ("list --ebi=i386", "unrecognized option '--ebi'; did you mean '--abi'?"),
    ("list --abi=vax", "invalid --abi argument: 'vax'; use one of x86_64|i386|arm64"),
    ("list syscall -- a b", "unexpected 'b'; see 'spoor list --help'"),
])
def test_an_error_names_the_word_that_is_wrong(spoor, line, message):
    result = spoor.run(*line.split())
    assert (result.returncode, result.stderr) == (1, f"spoor: {message}\n")


def test_man_pages_format_cleanly_and_have_help_and_manual():
    texts = {}
    for page in BUILD.glob("packaging/spoor*.[17]"):
        result = processes.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", page])
        assert (result.returncode, result.stderr) == (0, ""), page
        assert "```" not in result.stdout and ".md)" not in result.stdout, page
        texts[page.name] = result.stdout
    assert "spoor record -e 'tcp:*' -e %net curl localhost" in texts["spoor-record.1"]
    assert "always follows threads and children" in texts["spoor-record.1"]
    assert "spoor-tour(7)" in texts["spoor.1"]


@pytest.mark.parametrize("line, word", COMPLETIONS)
def test_bash_completes(on_path, line, word):
    replaced = re.split("[ :=]", line)[-1]
    script = 'source "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _spoor spoor "$2"; echo "${COMPREPLY[@]}"'
    result = processes.run(["bash", "-c", script, PACKAGING / "completion.bash", line, replaced])
    assert (result.stdout, result.stderr) == (re.split("[:=]", word)[-1] + "\n", "")


def test_zsh_completes(on_path):
    for source, place in [("completion.zsh", "zsh/site-functions/_spoor"),
                          ("completion.bash", "bash-completion/completions/spoor")]:
        Path(place).parent.mkdir(parents=True)
        shutil.copy(PACKAGING / source, place)
    Path(".zshrc").write_text("fpath+=$PWD/zsh/site-functions; autoload compinit; compinit -uD\n"
                              "keep() { print -r -- $BUFFER >>lines; BUFFER= }\n"
                              "zle -N keep; bindkey -e; bindkey '^G' keep\n")
    keys = "".join(f"{line}\t\a" for line, _ in COMPLETIONS) + "exit\r"
    subprocess.run(["script", "-qc", "zsh -di", "/dev/null"], input=keys.encode(),
                   env=os.environ | {"ZDOTDIR": os.getcwd(), "TERM": "xterm"},
                   capture_output=True, timeout=processes.TIMEOUT)
    assert [line.split()[-1] for line in Path("lines").read_text().splitlines()] == [
        word for _, word in COMPLETIONS]
