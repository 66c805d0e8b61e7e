"""Debug information is found wherever it was put, and damage to it does no harm."""

import functools
import http.server
import os
import random
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from support import processes
from support.places import address_of, built, copied, error_of, output_of, sites_of

pytestmark = pytest.mark.host_only

SPECS = ("handle length", "handle:4 doubled", "handle_inline", "small.c:14")


def run(command):
    subprocess.run(command, shell=True, check=True)


def expected(spoor, command="gcc -g -O0"):
    return sites_of(spoor, built("small.c", command), *SPECS)


@pytest.mark.parametrize("folder", [".", ".debug"])
@pytest.mark.parametrize("command", ["gcc -g -O0", "gcc -g -O0 -Wl,--build-id=none"])
def test_debug_link(spoor, folder, command):
    copied("small.c", command=command)
    run(f"mkdir -p {folder} && objcopy --only-keep-debug app {folder}/app.debug && "
        f"objcopy --strip-all --add-gnu-debuglink={folder}/app.debug app")
    assert sites_of(spoor, "app", *SPECS) == expected(spoor, command)

    shutil.copy(built("shapes.c"), f"{folder}/app.debug")
    assert "app.debug is from another build" in error_of(spoor, "-x", "app", "-n", "handle:4")


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(spoor, method):
    copied("small.c")
    run(f"objcopy --compress-debug-sections={method} app")
    assert sites_of(spoor, "app", *SPECS) == expected(spoor)


def test_dwz(spoor):
    copied("small.c")
    run("cp app other && dwz -m shared.debug app other")
    assert sites_of(spoor, "app", *SPECS) == expected(spoor)

    os.remove("shared.debug")
    assert "shared.debug is missing" in error_of(spoor, "-x", "app", "-n", "handle:4")


def test_mini_debug_info(spoor):
    copied("small.c")
    run("objcopy --only-keep-debug app mini && strip -g mini && xz mini && "
        "objcopy --strip-all --add-section .gnu_debugdata=mini.xz app")
    assert sites_of(spoor, "app", "handle") == {"handle": [address_of(built("small.c"), "handle")]}


def test_debuginfod_is_asked_only_when_a_server_is_set(spoor, tmp_path):
    binary = copied("small.c")
    build_id = re.search(r"Build ID: (\w+)", processes.run(["readelf", "-n", binary]).stdout)[1]
    copied("small.c", f"served/buildid/{build_id}/debuginfo")
    run("strip app")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="served")
    settings = {"PATH": os.environ["PATH"], "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
    assert "stripped" in error_of(spoor, "-x", "app", "-n", "handle", env=settings)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        sites = sites_of(spoor, "app", *SPECS, env=settings)
        server.shutdown()
    assert sites == expected(spoor)


@pytest.mark.parametrize("name", ["libc", "libc.so", "libc.so.6", "c"])
def test_libraries_by_short_name(spoor, name):
    assert re.search(r" in /\S*64\S*/libc\.so\.6\n", output_of(spoor, "-x", name, "-n", "getenv"))


@pytest.mark.parametrize("command", ["gcc -g -O2", "clang -g -O2"])
def test_a_damaged_file_never_crashes(spoor, command):
    whole = built("shapes.c", command).read_bytes()
    chance = random.Random(1)
    actions = [("-n", "*"), ("-L", "split"), ("-V", "unrolled"),
               ("-n", "shapes.c:29 $vars"), ["-F"]]
    for attempt in range(60):
        damaged = bytearray(whole[:chance.randrange(len(whole))] if attempt % 10 == 0 else whole)
        # The tables that describe the file are at its start and in its second half.
        for _ in range(chance.choice([1, 5, 40])):
            size = len(damaged)
            start, end = chance.choice([(0, min(1000, size)), (size // 2, size)])
            damaged[chance.randrange(start, end)] = chance.choice([0, 0xff, chance.randrange(256)])
        Path("app").write_bytes(damaged)
        result = spoor.run("probe", "-x", "./app", *actions[attempt % 7 % len(actions)])
        assert result.returncode in (0, 1), (attempt, result.stderr)
