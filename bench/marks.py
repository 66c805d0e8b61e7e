"""What trace_printf() costs a program, on and off, beside LTTng-UST's tracef()."""

import os
import subprocess
from collections.abc import Sequence

import table
from comparison import medians_of
from table import Target
from tracers import ROOT, BenchmarkError, find_spoor, locate

MARKS = 2_000_000
MARKS_WHEN_OFF = 200_000_000
NANOSECONDS_WHEN_OFF = 1  # more than tracef

# Namespaces keep the daemon apart from any other, and end it with the shell.
APART = ("unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "sh", "-ec")
PRIVATE_FILES = "mount -t tmpfs run /run; mount -t tmpfs shm /dev/shm; export LTTNG_HOME=/run"
SESSION = """
    lttng-sessiond --background --no-kernel
    lttng -q create bench --output="$PWD/lttng"
    lttng -q enable-channel --userspace --subbuf-size=8M --num-subbuf=8 marks
    lttng -q enable-event --userspace --channel=marks 'lttng_ust_tracef:*'
    lttng -q start
"""
END_OF_SESSION = "lttng -q destroy; rm -r lttng"


def output_of(command: Sequence[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"{' '.join(command)} failed: {result.stderr}")
    return result.stdout


def compile_programs() -> None:
    locate("lttng-sessiond", "install lttng-tools and liblttng-ust-dev")
    compiler = ["gcc", "-O2", f"-I{ROOT}/include", f"{ROOT}/bench/marking.c", "-o"]
    output_of([*compiler, "with-spoor"])
    output_of([*compiler, "with-lttng", "-DWITH_LTTNG", "-llttng-ust"])


def check_complete(spoor: str) -> None:
    with subprocess.Popen([spoor, "report", "-e", "marks"], stdout=subprocess.PIPE) as report:
        count = sum(b'from client.example">' in line for line in report.stdout or ())
    if count != MARKS:
        raise BenchmarkError(f"the recording has {count} of {MARKS} marks")


def report(repetitions: int) -> None:
    spoor = find_spoor().prefix[0]
    commands = {
        "tracef off": [*APART, f"{PRIVATE_FILES}; ./with-lttng {MARKS_WHEN_OFF}"],
        "spoor off": ["./with-spoor", str(MARKS_WHEN_OFF)],
        "tracef on": [*APART, f"{PRIVATE_FILES}{SESSION}./with-lttng {MARKS}; {END_OF_SESSION}"],
        "spoor on": [spoor, "record", "./with-spoor", str(MARKS)],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    compile_programs()
    for _ in range(repetitions):
        for name, command in commands.items():
            times[name].append(float(output_of(command)))
        check_complete(spoor)

    print(f"{MARKS} marks with an int and a string; none lost, "
          f"{os.path.getsize('trace.data') / MARKS:.1f} bytes each in the recording")
    medians = medians_of(times, "ns")
    on, off = ({tool: medians[f"{tool} {state}"] for tool in ("spoor", "tracef")}
               for state in ("on", "off"))
    table.judge("a mark with an int and a string", on, [Target("at least", 3, "tracef")], "ns")
    more = off["spoor"] - off["tracef"]
    table.add("the same, off", table.figures(off, "ns"),
              table.marked(f"{more:+.1f} ns", more <= NANOSECONDS_WHEN_OFF),
              f"+{NANOSECONDS_WHEN_OFF} ns")
