"""Libraries that a program maps from within a zip file, a tar file or its own executable."""

import io
import os
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest

from support import processes
from support.json_lines import parse_events
from support.locations import TESTS
from support.places import error_of, output_of
from support.uprobes import built, hits, values

host_only = pytest.mark.host_only

PAGE = 4096
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
DEEP = "lib/" + "deep/" * 25


def loader():
    return built("member_loader.c")


def libraries():
    return {f"lib{name}.so": built(
        "member.c", "-shared", "-fPIC", "-nostdlib", "-Wl,-e,enter", f"-Wl,-soname,lib{name}.so",
        f"-DNAME=in_{name}", f"-DFACTOR={factor}").read_bytes()
        for name, factor in (("one", 10), ("two", 100))}


def padded(data):
    return data + bytes(-len(data) % PAGE)


def zipped(prefix=b"", wide=False):
    """As zipalign does it, with padding among each member's extra fields."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"a comment"
        archive.writestr("classes.dex", "dex" * 99, zipfile.ZIP_DEFLATED)
        for name, data in libraries().items():
            info = zipfile.ZipInfo(f"lib/{name}")
            padding = -(len(prefix) + file.tell() + 34 + len(info.filename) + 20 * wide) % PAGE
            info.extra = struct.pack("<HH", 0xd935, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=wide) as member:
                member.write(data)
        archive.writestr("packed/libpacked.so", data, zipfile.ZIP_DEFLATED)
        archive.writestr("loose/libloose.so", data)
    return prefix + file.getvalue()


def tarred(style):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=style) as archive:
        for name, data in libraries().items():
            info, filler = tarfile.TarInfo(DEEP + name), tarfile.TarInfo("filler")
            info.size = len(data)
            filler.size = -(file.tell() + 512 + len(info.tobuf(style))) % PAGE
            archive.addfile(filler, io.BytesIO(bytes(filler.size)))
            archive.addfile(info, io.BytesIO(data))
    return file.getvalue()


def appended(prefix):
    return padded(prefix) + b"".join(map(padded, libraries().values()))


MAKERS = {
    "zip": (zipped, "lib/"),
    "self-extracting zip": (lambda: zipped(loader().read_bytes(), wide=True), "lib/"),
    "gnu tar": (lambda: tarred(tarfile.GNU_FORMAT), DEEP),
    "pax tar": (lambda: tarred(tarfile.PAX_FORMAT), DEEP),
    "ustar": (lambda: tarred(tarfile.USTAR_FORMAT), DEEP),
    "bundle": (lambda: appended(b"a header"), "{:#x}/"),
    "executable": (lambda: appended(loader().read_bytes()), "{:#x}/"),
}


def make(kind):
    """Write the file `pack`. Return the command that runs its libraries, and their paths."""
    maker, folder = MAKERS[kind]
    data = maker()
    Path("pack").write_bytes(data)
    os.chmod("pack", 0o755)
    starts = {name: data.index(library) for name, library in libraries().items()}
    assert not any(start % PAGE for start in starts.values())
    return (["./pack" if data.startswith(b"\x7fELF") else loader(), "pack",
             *map(str, starts.values())],
            [f"{Path.cwd()}/pack!/{folder.format(start)}{name}" for name, start in starts.items()])


def assert_whole_stacks(events, paths):
    stacks = [event["stack"] for event in events if event.get("stack")]
    assert [[frame["symbol"] for frame in stack[1:5]] for stack in stacks] == [
        ["call_back", f"in_{name}", "enter", "main"] for name in ("one", "two")]
    assert [[frame["object"] for frame in stack[2:4]] for stack in stacks] == [
        [path, path] for path in paths]
    return stacks


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[host_only] * (kind != "zip"))
                                  for kind in MAKERS])
def test_frames_and_probes(spoor, kind):
    command, paths = make(kind)
    trace = spoor.trace("--json", "-kk", "-e", "getppid", *command)
    for stack in assert_whole_stacks(trace.events, paths):
        assert Path(stack[2]["file"]).name == "member.c"

    trace = spoor.trace("--json", "-e", f"uprobe:{paths[0]}:a=scale number",
                        "-e", "uprobe:pack!/libtwo.so:b=scale%return $retval",
                        "-e", "usdt:pack!/libtwo.so:member:scaled", *command)
    assert (trace.stdout, values(trace.events)) == ("20\n300\n", [[2], [300], [300]])


@host_only
def test_frames_without_privileges_and_in_recordings(spoor):
    command, paths = make("zip")
    trace = spoor.trace("--json", "-k", "-e", "getppid", *command, wrapper=POWERLESS)
    assert_whole_stacks(trace.events, paths)

    assert spoor.run("record", "-g", "-e", "getppid", *command).returncode == 0
    os.remove("pack")
    assert_whole_stacks(parse_events(spoor.run("report", "--json").stdout.encode()), paths)


@host_only
@pytest.mark.parametrize("kind", ["zip", "executable"])
def test_frames_in_perf_data(spoor, kind):
    command, paths = make(kind)
    made = processes.run(["perf", "record", "-N", "--no-bpf-event", "--call-graph=dwarf", "-o",
                          "perf.data", "-e", "syscalls:sys_enter_getppid", *command])
    assert made.returncode == 0, made.stderr
    events = parse_events(spoor.run("report", "--json", "-i", "perf.data").stdout.encode())
    assert_whole_stacks(events, paths)


@host_only
@pytest.mark.parametrize("kind", ["zip", "executable"])
def test_short_names_and_usdt_anywhere(spoor, kind):
    command, _ = make(kind)
    trace = spoor.trace("--json", "-e", "uprobe:libtwo:scale number", "-e", "sdt_member:scaled",
                        *command)
    assert values(trace.events) == [[20], [3], [300]]


def run_counting_reads(spoor, *arguments):
    result = processes.run(["sh", "-c", '"$@"; grep syscr /proc/$$/io', "sh", spoor.executable,
                            *arguments])
    return result.stderr, int(result.stdout.split()[-1])


@host_only
def test_a_linked_library_is_not_sought_in_trailing_data(spoor):
    command, _ = make("executable")
    os.truncate("pack", 200 << 20)
    trace, reads = run_counting_reads(spoor, "-e", "uprobe:libc:getppid", *command)
    assert trace.count("getppid()") == 2 and reads < (100 << 20) // PAGE


@host_only
def test_a_compilers_file_of_code_is_searched_at_most_once(spoor):
    trace, reads = run_counting_reads(spoor, "-k", "-e", "uprobe:libc:getppid",
                                      built("code_in_memfd.c"))
    assert trace.count("> /memfd:code") == 8 and reads < (400 << 20) // PAGE


@host_only
def test_a_folder_may_end_in_the_separator(spoor):
    os.mkdir("pack!")
    os.symlink("/etc/passwd", "pack")
    Path("pack!/libone.so").write_bytes(libraries()["libone.so"])
    output = output_of(spoor, "-x", "pack!/libone.so", "-n", "scale")
    assert f"{Path.cwd()}/pack!/libone.so" in output


def test_a_late_probe_fires_or_says_that_it_was_late(spoor):
    """Where hooks cannot sleep, a thread waits only in the dynamic loader."""
    command, _ = make("zip")
    result = spoor.run("-e", "uprobe:libtwo:scale number", *command)
    assert "scale(number=3)" in result.stderr or "may have missed hits" in result.stderr


@host_only
def test_a_library_among_the_data_of_a_program(spoor):
    Path("libone.so").write_bytes(libraries()["libone.so"])
    Path("data.s").write_text('.section .rodata; .balign 4096; .incbin "libone.so"')
    made = processes.run(["gcc", "-g", "-O2", "-Wl,-z,noseparate-code,-z,noexecstack", "data.s",
                          TESTS / "uprobes/member_loader.c", "-o", "pack"])
    assert made.returncode == 0, made.stderr
    start = Path("pack").read_bytes().index(libraries()["libone.so"])
    trace = spoor.trace("--json", "-k", "-e", "uprobe:pack!/libone.so:scale number", "./pack",
                        "pack", str(start))
    assert [frame["symbol"] for frame in hits(trace.events)[0]["stack"][:4]] == [
        "scale", "in_one", "enter", "main"]
    assert "sees its breakpoints" in trace.stderr


@host_only
def test_a_tail_call_returns_into_a_member(spoor):
    command, _ = make("zip")
    trace = spoor.trace("--json", "-e", "uprobe:pack!/libtwo.so:pass_on%return $retval", *command)
    assert values(trace.events) == [[300]]


@host_only
def test_an_archive_that_is_made_anew_is_followed(spoor):
    command, _ = make("gnu tar")
    os.rename("pack", "next")
    make("zip")
    trace = spoor.trace("--json", "-f", "-e", "uprobe:./pack!/libtwo.so:scale number", "sh", "-c",
                        'mv next pack; exec "$@"', "sh", *command)
    assert values(trace.events) == [[3]]


@host_only
def test_a_saved_probe_works_from_another_folder(spoor, monkeypatch):
    monkeypatch.setenv("SPOOR_PROBES", str(Path.cwd() / "probes"))
    _, paths = make("zip")
    output_of(spoor, "-x", "pack!/libone.so", "scale number")
    assert f"uprobe:{paths[0]}:probe_libone:scale=" in Path("probes").read_text()


@host_only
@pytest.mark.parametrize("name, cause", [
    ("pack", "pack!/lib/libone.so'"),
    ("pack!/packed/libpacked.so", "packed/libpacked.so is compressed in"),
    ("pack!/libloose.so", "loose/libloose.so does not start at a page boundary"),
    ("pack!/lib/libnone.so", "no member 'lib/libnone.so'; it has lib/libone.so, lib/libtwo.so"),
    ("/etc/passwd!/libone.so", "is no zip or uncompressed tar file"),
])
def test_the_cause_of_a_refusal(spoor, name, cause):
    make("zip")
    assert cause in error_of(spoor, "-x", f"./{name}" if name == "pack" else name, "-n", "scale")
