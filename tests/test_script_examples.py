"""The scripts in examples/, with the events that their own headings name."""

import re
import shlex
import tempfile
from pathlib import Path

import pytest

from support.locations import SPOOR
from support.programs import program
from support.scripts import EXAMPLES, checked, recording, script

LANGUAGES = ["py", "pl"]


def events_of(name):
    heading = re.sub(r"^#", "", (EXAMPLES / f"{name}.pl").read_text().partition("\n\nuse")[0],
                     flags=re.MULTILINE)
    return [word for event in re.findall(r"""-e ('.*?'|".*?")""", heading, re.DOTALL)
            for word in ("-e", shlex.split(event)[0])]


@pytest.mark.host_only
@pytest.mark.parametrize("language", LANGUAGES)
def test_allocations(language):
    data = recording("-g", *events_of("allocations"))
    text = script("-i", data, "-s", EXAMPLES / f"allocations.{language}", "2").stdout
    total, large, small = text.split("\n\n")
    assert total == "70500 bytes in 6 calls"
    assert re.match(r"70000 bytes in 1 calls\n +\w*malloc\n +allocate_large\n +main\n", large)
    assert re.match(r"500 bytes in 5 calls\n +\w*malloc\n +allocate_small\n +main\n", small)


@pytest.mark.guest_only
def test_tcp_segments():
    checked("busybox", "ip", "link", "set", "lo", "up")
    server, client = checked(SPOOR, "record", *events_of("tcp-segments"), "--",
                             program("tcp_exchange")).stdout.split()
    python, perl = (script("-s", EXAMPLES / f"tcp-segments.{language}").stdout
                    for language in LANGUAGES)
    flow = f"127.0.0.1:{client} > 127.0.0.2:{server}"
    size = re.search(rf"^\d+\.\d{{6}} {flow} (\d+) bytes$", python, re.MULTILINE)[1]
    assert 1000 < int(size) <= 1060
    assert f"total {flow} " in python
    assert perl == python


@pytest.mark.host_only
def test_query_latency():
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    events = [word.replace("$postgres", str(tools / "postgres"))
              for word in events_of("query-latency")]
    queries = "select pg_sleep(0.05)\nselect 1, 'a'\nselect  22, 'it''s'\n"
    with tempfile.TemporaryDirectory() as folder:
        checked("chown", "postgres", folder)
        user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups",
                "env", "-C", "/"]
        checked(*user, tools / "initdb", "--no-sync", "--no-locale", "--auth=trust", folder)
        checked(SPOOR, "record", *events, "--", *user, "sh", "-c",
                'printf %s "$1" | "$2" --single -F -D "$3" postgres', "sh", queries,
                tools / "postgres", folder)
    python, perl = (script("-s", EXAMPLES / f"query-latency.{language}").stdout
                    for language in LANGUAGES)
    rows = {row[4]: row for row in (line.split(maxsplit=4) for line in python.splitlines()[1:])}
    assert {query: row[0] for query, row in rows.items()} == \
        {"select pg_sleep(?)": "1", "select ?, ?": "2"}
    assert float(rows["select pg_sleep(?)"][1]) >= 50
    assert perl == python
