"""VALUE:buffer[LENGTH], in each kind of probe and each output."""

import glob
import json
from pathlib import Path

import pytest

from support import scripts
from support.uprobes import hits
from support.values import UNREADABLE, built, marked, probe

host_only = pytest.mark.host_only

FIRST = "a\0b\ufffd\nc"
PUT = [FIRST, "", "", None, "zzz", UNREADABLE]


def buffers(mode="gcc -O2"):
    return built(mode, "buffers.c")


def first_values(events, name=""):
    return [next(iter(marked(hit).values())) for hit in hits(events, name)]


def test_lengths_of_every_sort(spoor):
    binary = buffers()
    trace = spoor.trace("--json", "-e", f"uprobe:{binary}:put data:buffer[len]",
                        "-e", f"uprobe:{binary}:put_chunk c->data:buffer[c->len] "
                              "all=c->data:buffer[huge] c->own:buffer[9] two=c->own:buffer[2]",
                        binary)
    assert first_values(trace.events, ":put") == PUT
    assert hits(trace.events)[0]["bytes"] == {"data": "610062ff0a63"}
    [chunk] = hits(trace.events, "put_chunk")
    assert chunk["args"] == {"data": "zz", "all": "z" * 4096, "own": "wxyz", "two": "wx"}
    assert chunk["cut"] == ["all"]


@host_only
@pytest.mark.parametrize("mode", ["gcc -O2 -g0",
                                  "gcc -O2 -g0 -m32 -I/usr/include/x86_64-linux-gnu"])
def test_without_debug_information(spoor, mode):
    word = 4 if "-m32" in mode else 8
    found = probe(spoor, buffers(mode), {
        "put": "put $arg1:buffer[$arg2]",
        "chunk": f"put_chunk data=+0(+0($arg1)):buffer[+{word}($arg1):s16]",
    })
    assert [hit["arg1"] for hit in found["put"]] == PUT
    assert found["chunk"] == [{"data": "zz"}]


@host_only
@pytest.mark.parametrize("mode, text", [("gcc -O2", "into=into:buffer[$retval]"),
                                        ("gcc -O2 -g0", "into=$arg1:buffer[$retval]")])
def test_an_output_at_the_return(spoor, mode, text):
    found = probe(spoor, buffers(mode), {"get": f"get%return {text}"})
    assert found["get"] == [{"into": "o\0ut"}, {"into": ""}]


@host_only
def test_usdt(spoor):
    trace = spoor.trace("--json", "-e", "sdt_buffers:put arg1:buffer[arg2]",
                        "-e", "sdt_buffers:chunk +0(+0(arg1)):buffer[+8(arg1):s16] "
                              "own=+10(arg1):buffer[3]", buffers())
    assert first_values(trace.events, ":put") == PUT
    assert hits(trace.events, "chunk")[0]["args"] == {"arg1": "zz", "own": "wxy"}


@pytest.mark.guest_only
def test_kernel_probes(spoor):
    event = "kprobe:vfs_write buf:buffer[count] comm=$comm"
    trace = spoor.trace("--json", "-s4", "-e", event, "--filter", 'buf ~ "pi?pe"', buffers())
    [hit] = hits(trace.events)
    assert (hit["args"]["buf"], hit["cut"]) == ("pi\0p", ["buf"])


@host_only
@pytest.mark.parametrize("limit", [1, 9])
def test_filters_see_past_a_nul_and_past_the_limit(spoor, limit):
    lengths = {'data == "a"': [], 'data ~ "a?b*c"': [6], 'data ~ "*c"': [6], 'data == "zzz"': [3],
               'data == ""': [0, -1], "data[3] == 255": [6], "data[2] == 'z'": [3],
               "data[3] == 0": []}
    options = [word for i, condition in enumerate(lengths) for word in (
        "-e", f"uprobe:{buffers()}:f{i}=put data:buffer[len] len", "--filter", condition)]
    events = spoor.trace("--json", "-s", str(limit), *options, buffers()).events
    assert lengths == {condition: [hit["args"]["len"] for hit in hits(events, f":f{i}")]
                       for i, condition in enumerate(lengths)}
    assert all(len(hit["args"]["data"]) == min(max(hit["args"]["len"], 0), limit)
               for hit in hits(events))


@host_only
def test_every_output_cuts_and_marks(spoor, monkeypatch):
    binary = buffers()
    monkeypatch.setenv("SPOOR_PROBES", "probes")
    assert spoor.run("probe", "-x", binary, "-a", "kept=put data:buffer[len]").returncode == 0
    assert spoor.run("record", "-s5", "-e", "probe_buffers:kept", binary).returncode == 0

    def shown(*arguments):
        result = spoor.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert r'data="a\0b\377\n"...' in shown("report")
    assert r'data="a\0"...' in shown("report", "-s2")
    assert r'data="a\0b\377\n"...' in shown("script")
    hit = hits(map(json.loads, shown("report", "--json").splitlines()))[0]
    assert (hit["bytes"], hit["cut"]) == ({"data": "610062ff0a"}, ["data"])
    shown("export", "--format=chrome", "-o", "trace.json")
    [exported, *_] = [event for event in json.loads(Path("trace.json").read_text())["traceEvents"]
                      if event["name"].endswith("kept")]
    assert (exported["args"]["data"], exported["args"]["cut"]) == (FIRST[:5], ["data"])
    for language in scripts.DUMPERS:
        assert scripts.dumped(language)[0][-1][-1] == "a\0b\xff\n"
    live = spoor.trace("-s0", "-e", "probe_buffers:kept", binary)
    assert 'data=""...' in live.lines[0]


@host_only
def test_the_plain_text_of_tls(spoor):
    trace = spoor.trace("--json", "-f", "-e", "uprobe:libssl:SSL_write $arg2:buffer[$arg3]",
                        "-e", "uprobe:libssl:SSL_read%return $arg2:buffer[$retval]",
                        built("gcc -O2 -Wl,--no-as-needed -lssl", "tls.c"))
    exchange = ["GET /\0\ufffd HTTP/1.0\r\n\r\n", "200 OK"]
    assert first_values(trace.events, "SSL_write") == exchange
    assert first_values(trace.events, "SSL_read__return") == [*exchange, ""]


@host_only
def test_hotspots_method_names(spoor):
    java = sorted(glob.glob("/usr/lib/jvm/*/bin/java"))[-1]
    trace = spoor.trace(
        "--json", "-e", "sdt_hotspot:method__entry class=arg2:buffer[arg3] name=arg4:buffer[arg5] "
                        "signature=arg6:buffer[arg7]",
        "--filter", 'class == "java/lang/System" && name ~ "initPhase?"',
        java, "-XX:+DTraceMethodProbes", "-XX:+UseSerialGC", "-Xint", "-version")
    assert [list(hit["args"].values()) for hit in hits(trace.events)] == [
        ["java/lang/System", "initPhase1", "()V"], ["java/lang/System", "initPhase2", "(ZZ)I"],
        ["java/lang/System", "initPhase3", "()V"]]


@host_only
@pytest.mark.parametrize("event, marks, message", [
    ("uprobe:%s:put data:buffer", "buffer", "needs its length"),
    ("uprobe:%s:put data:buffer[]", "buffer[]", "needs its length"),
    ("uprobe:%s:put data:buffer[len][2]", "buffer[len][2]", "needs its length"),
    ("uprobe:%s:put data:bufer[len]", "bufer[len]", "did you mean 'buffer'"),
    ("uprobe:%s:put data:buffer[lenn]", "lenn", "did you mean 'len'"),
    ("uprobe:%s:put data:buffer[data]", "data", "a length must be an integer"),
    ("uprobe:%s:put data:buffer[len:f32]", "f32", "must be an integer"),
    ("uprobe:%s:put len:buffer[4]", "buffer[4]", "cannot be an address"),
    ("uprobe:%s:put data:buffer[$retval]", "$retval", "only at a return"),
    ("usdt:%s:put arg1:buffer[arg3]", "arg3", "there is no arg3"),
    ("usdt:%s:put arg2:buffer[arg1]", "buffer[arg1]", "cannot be an address"),
])
def test_errors(spoor, event, marks, message):
    result = spoor.run("-e", event % buffers(), buffers())
    _, text, caret = result.stderr.splitlines()
    assert result.returncode != 0 and message in result.stderr
    assert text[caret.index("^"):][:caret.count("~") + 1] == marks
