"""The tree keeps to the architecture page."""

import graphlib
import json
import re
import subprocess

import pytest

from support.locations import BUILD, TESTS

pytestmark = pytest.mark.host_only

ROOT = TESTS.parent
FOLDERS = sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())
RULES = dict(re.findall(r"^\| `src/(\w+)` \|.*\|(.*)\|$",
                        (ROOT / "docs/architecture.md").read_text(), re.MULTILINE))


def includes_of(folder):
    return {name for path in (ROOT / "src" / folder).rglob("*.[ch]")
            for name in re.findall(r"^#include (.*)", path.read_text(), re.MULTILINE)}


def allowed_for(folder):
    words = set(re.findall(r"\w+", RULES[folder]))
    if "all" in words:
        return set(FOLDERS)
    return words | {folder} | (set() if words & {"nothing", "alone"} else {"base"})


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_includes_only_what_the_page_allows(folder):
    used = {other for other in FOLDERS for name in includes_of(folder)
            if name.startswith(f'"{other}/')}
    assert used <= allowed_for(folder)


@pytest.mark.parametrize("library, user", [(r"<(elfutils/|[gl]\w*elf\.h|dwarf\.h)", "symbol"),
                                           (r"<bpf/(bpf|libbpf)\.h", "capture")])
def test_a_library_has_one_user(library, user):
    assert [folder for folder in FOLDERS
            if any(re.match(library, name) for name in includes_of(folder))] == [user]


def object_files():
    return {entry["output"]: entry["file"].partition("src/")[2]
            for entry in json.loads((BUILD / "compile_commands.json").read_text())
            if re.match(r"(src/libspoor\.a|spoor)\.p/", entry["output"])}


def calls_between_files():
    """For each source file, those whose functions it uses, as the object files tell."""
    sources = object_files()
    listing = subprocess.check_output(["nm", "-A", "-g", "-P", *sources], cwd=BUILD, text=True)
    symbols = re.findall(r"^(\S+): (\S+) (\w)", listing, re.MULTILINE)
    homes = {name: sources[output] for output, name, kind in symbols if kind == "T"}
    calls = {source: set() for source in sources.values()}
    for output, name, kind in symbols:
        if kind == "U" and name in homes:
            calls[sources[output]].add(homes[name])
    return calls


def test_calls_between_files_form_no_cycle():
    calls = calls_between_files()
    assert "base/memory.c" in calls["base/buffer.c"]
    graphlib.TopologicalSorter(calls).prepare()


def test_decoding_and_output_keep_no_state_of_their_own():
    """So that they can run on several threads. The tables that remain are filled before main."""
    objects = [output for output, source in object_files().items()
               if re.match("(event|syscall|query|analysis|output)/", source)]
    listing = subprocess.check_output(["objdump", "-t", *objects], cwd=BUILD, text=True)
    variables = re.findall(r" O \.(?:bss|data(?:\.rel(?:\.local)?)?)\t\S+ +([a-z]\S*)", listing)
    assert set(variables) == {"signal_names", "spellings"}


@pytest.mark.parametrize("folder", ["output/json", "output/export", "script"])
def test_events_are_written_by_their_fields_alone(folder):
    sources = "".join(path.read_text() for path in (ROOT / "src" / folder).rglob("*.c"))
    assert sources and not re.search(r"call_write\(|point_hit_write\(|write_signal\(", sources)
