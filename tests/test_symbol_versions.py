"""All versions of a symbol are one event, each call once, and name@VERSION picks one."""

import shutil
import subprocess
from collections import Counter

import pytest

from support.locations import TESTS
from support.places import error_of, output_of, sites_of
from support.programs import built_once
from support.uprobes import built, hits, values

NAMES = ["apart", "shared", "jumps", "calls", "inlines", "linked", "chosen", "chain"]
EVERY_VERSION = [f"{name}@{version}" for name in NAMES for version in ("V1", "V2")] + ["chain@V3"]
COPIED_TO = 0x12340000  # by versions_of_libc.c
STRIPPED, WITH_SYMBOLS, WITH_DWARF = "gcc -O2 -s", "gcc -O2", "gcc -O2 -g"
BUILDS = [WITH_DWARF, *(pytest.param(command, marks=pytest.mark.host_only) for command in (
    STRIPPED, WITH_SYMBOLS, "gcc -O0 -g", "gcc -O2 -s -fno-plt",
    "gcc -O2 -g -fcf-protection -Wl,-z,ibtplt", "clang -O2 -g -fuse-ld=lld"))]


def library(command=WITH_DWARF):
    source, script = TESTS / "uprobes/versions.c", TESTS / "uprobes/versions.map"
    return built_once("libv.so", [*command.split(), "-shared", "-fPIC", source,
                                  f"-Wl,--version-script={script}"], [source, script])


def traced(spoor, path, places, called=EVERY_VERSION):
    """Return the trace, and the name, argument and result of each call that the program made."""
    trace = spoor.trace("--json", *(f"-euprobe:{path}:{place}" for place in places),
                        built("versions_user.c"), path, *called)
    return trace, [(name, int(n), int(result))
                   for name, n, result in map(str.split, trace.stdout.splitlines())]


def reported(trace):
    return [(hit["name"].partition(":")[2], *hit["args"].values()) for hit in hits(trace.events)]


def entries_and_returns(calls):
    return [event for name, n, result in calls
            for event in ((name, n), (f"{name}__return", result))]


@pytest.mark.parametrize("command", BUILDS)
def test_each_call_of_any_version_is_reported_once_as_its_caller_saw_it(spoor, command):
    argument = "n" if "-g" in command.split() else "$arg1:s32"
    places = [place for name in NAMES
              for place in (f"{name} {argument}", f"{name}%return $retval:s32")]
    trace, calls = traced(spoor, library(command), places)
    assert len(calls) == 3 * len(EVERY_VERSION)
    assert reported(trace) == entries_and_returns(calls)
    assert trace.stderr == ""


@pytest.mark.host_only
def test_i386(spoor):
    path, names = library("gcc -O2 -g -m32"), ["calls", "linked"]
    trace = spoor.trace("--json", *(f"-euprobe:{path}:{name}" for name in names),
                        built("versions_user.c", "-m32"), path, *EVERY_VERSION)
    assert reported(trace) == [(name,) for name in names for _ in range(6)]


@pytest.mark.host_only
def test_a_separate_debug_file(spoor):
    shutil.copy(library(), "libv.so")
    subprocess.run("objcopy --only-keep-debug libv.so libv.debug && "
                   "objcopy --strip-all --add-gnu-debuglink=libv.debug libv.so",
                   shell=True, check=True)
    trace, calls = traced(spoor, "./libv.so", [f"{name} n" for name in NAMES])
    assert reported(trace) == [call[:2] for call in calls]


@pytest.mark.host_only
@pytest.mark.parametrize("command", [STRIPPED, WITH_SYMBOLS, WITH_DWARF])
def test_a_glob_gives_all_versions_to_the_symbol_and_not_to_their_own_names(spoor, command):
    trace, calls = traced(spoor, library(command), ["[aj]* $arg1:s32", "ca* $arg1:s32"],
                          [f"{n}@V{v}" for n in ("apart", "jumps", "calls") for v in (1, 2)])
    assert reported(trace) == [call[:2] for call in calls]


@pytest.mark.host_only
@pytest.mark.parametrize("command", [STRIPPED, WITH_SYMBOLS, WITH_DWARF])
def test_a_version_can_be_picked(spoor, command):
    old, new = [[100], [101], [102]], [[200], [201], [202]]
    results = {"apart@V1": old, "apart@V2": new, "apart@@V2": new, "'apart@V1'": old,
               "apart\\@\\@V2": new, "apa*@V1": old, "apart": old + new}
    trace, _ = traced(spoor, library(command),
                      [f"p{i}={place}%return $retval:s32" for i, place in enumerate(results)])
    assert {place: values(trace.events, f":p{i}") for i, place in enumerate(results)} == results
    assert trace.stderr == ""


@pytest.mark.host_only
def test_the_name_in_the_source_does_not_bring_in_another_version(spoor):
    sites = sites_of(spoor, library(), "old=linked@V1", "new=linked@V2", "own=linked_old")
    assert sites["old"] == sites["own"] and len(sites["new"]) == 1 and sites["new"] != sites["old"]


@pytest.mark.host_only
def test_versions_with_one_address_cannot_be_told_apart(spoor):
    trace, _ = traced(spoor, library(STRIPPED), ["shared@V1"])
    assert len(hits(trace.events)) == 6
    assert "versions V1 and V2 of 'shared' are the same code" in trace.stderr


@pytest.mark.host_only
def test_files_lines_and_offsets(spoor):
    sites = sites_of(spoor, library("gcc -O0 -g"), "a=apart", "b=apart@versions.c", "c=apart:2",
                     "d=apart@V1:2", "e=apart@V2:2", "f=apart@V1+1")
    assert len(sites["a"]) == 2 and sites["b"] == sites["a"]
    assert sorted(sites["c"]) == sites["d"] + sites["e"] and sites["f"] == [min(sites["a"]) + 1]


@pytest.mark.host_only
@pytest.mark.parametrize("command, place, words", [
    (STRIPPED, "apart@V7", ["'V7' is no version", "there is apart@@V2, apart@V1"]),
    (WITH_DWARF, "chain@v_1.x", ["is no version", "there is chain@@V3, chain@V1, chain@V2"]),
    (WITH_DWARF, "single@V2", ["'V2' is no version", "there is single@@V1"]),
    (STRIPPED, "apart@@V1", ["'V1' is no default version of 'apart'", "apart@@V2"]),
    (WITH_SYMBOLS, "apart_old@V1", ["it has no versions"]),
    (STRIPPED, "apard@V1", ["no function 'apard'", "did you mean 'apart'?"]),
    (STRIPPED, "apart@versions.c", ["has no debug information"]),
    (WITH_DWARF, "apart@other.c", ["no function 'apart' is defined in 'other.c'"]),
    (STRIPPED, "apart+1", ["several versions", "NAME@VERSION+OFFSET"]),
    (STRIPPED, "apart@@", ["a version is missing after '@@'"]),
])
def test_errors(spoor, command, place, words):
    message = error_of(spoor, "-x", library(command), "-n", place)
    assert [word for word in words if word not in message] == [], message


@pytest.mark.host_only
def test_listings(spoor):
    def listed(*words):
        return output_of(spoor, "-x", library(STRIPPED), *words).split()

    assert listed("-F", "apart") == ["apart", "apart@@V2", "apart@V1"]
    assert listed("-F", "s*") == ["shared", "single"]
    assert listed("-F", "s*@V1") == ["shared@V1", "single@@V1"]
    assert [word for word in listed("-n", "apart") if "@" in word] == ["@V1", "@@V2"]
    assert "n + 100" in (source := output_of(spoor, "-x", library(), "-L", "apart@V1"))
    assert "n + 200" not in source
    assert output_of(spoor, "-x", library(), "-V", "apart").count("int\tn") == 2


@pytest.mark.host_only
@pytest.mark.parametrize("place", ["apart@V1", "apa*@V1", "'apa*@V1'"])
def test_a_saved_probe_keeps_its_version(spoor, monkeypatch, tmp_path, place):
    monkeypatch.setenv("SPOOR_PROBES", str(tmp_path / "probes"))
    output_of(spoor, "-x", library(), f"{place}%return $retval")
    trace = spoor.trace("--json", "-e", "probe_libv:apart__return", built("versions_user.c"),
                        library(), *EVERY_VERSION)
    assert values(trace.events) == [[100], [101], [102]]


@pytest.mark.host_only
def test_glibc(spoor):
    functions = {"libc": ["realpath", "glob", "fmemopen", "pthread_cond_signal",
                          "pthread_cond_timedwait"], "libm": ["exp", "exp2", "log2"]}
    probes = [f"-euprobe:{binary}:{name}{end}" for binary, names in functions.items()
              for name in names for end in ("", "%return")]
    trace = spoor.trace("--json", *probes, "-euprobe:libc:memcpy size=$arg3:u64",
                        "--filter", "size == 1234", "-euprobe:libc:memcpy%return $retval",
                        "--filter", f"retval == {COPIED_TO}", built("versions_of_libc.c"))
    expected = [f"{name}{end}" for names in [*functions.values(), ["memcpy"]] for name in names
                for end in ("", "__return")]
    assert Counter(name for name, *_ in reported(trace)) == dict.fromkeys(expected, 2)
