"""The table of -c and -C has strace's layout and strace's counts."""

import re

import pytest

from support.programs import program

ROW = re.compile(r"^ *(?P<percent>\d+\.\d\d) +(?P<seconds>\d+\.\d{6}) +\d+(?P<counts> +\d+ .*)$",
                 re.MULTILINE)


def without_times(text):
    """Return the table's frame, and its rows with only their width, counts and name."""
    rows = sorted((len(row[0]), row["counts"]) for row in ROW.finditer(text))
    return ROW.sub("ROW", text), rows


@pytest.mark.parametrize("flags", [
    "-c",
    pytest.param("-c -e trace=close,openat", marks=pytest.mark.host_only),
    pytest.param("-C -e trace=close,unlink", marks=pytest.mark.host_only),
])
def test_table_equals_strace(spoor, strace, flags):
    arguments = [*flags.split(), program("everyday_calls")]
    expected = without_times(strace.trace(*arguments).text)
    assert expected[1]
    assert without_times(spoor.trace(*arguments).text) == expected


@pytest.mark.host_only
@pytest.mark.parametrize("flags", [
    "-S name -U name,errors,calls", "-S calls -U calls -e %file", "-S nothing -U errors -Z",
    "-S name -U calls -P /etc/ld.so.cache"])
def test_chosen_columns_and_order_equal_strace(spoor, strace, flags):
    arguments = ["-c", *flags.split(), program("everyday_calls")]
    assert spoor.trace(*arguments).text == strace.trace(*arguments).text


@pytest.mark.parametrize("flags", ["-c", "-C"])
def test_a_sleep_counts_only_by_the_wall_clock(spoor, flags):
    def seconds(*more):
        text = spoor.trace(flags, *more, "-e", "clock_nanosleep", "sleep", "0.5").text
        return float(ROW.search(text)["seconds"])

    assert seconds() < 0.25 < 0.5 <= seconds("-w")


def test_counting_needs_no_room_in_the_rings(spoor):
    trace = spoor.trace("-c", "--ring-size=16k", "--json", "-e", "write", "dd", "if=/dev/zero",
                        "of=/dev/null", "bs=1", "count=20000", "status=none")
    assert [(row["name"], row["calls"]) for row in trace.events] == [("write", 20000)]
    assert trace.stderr == ""


def test_children_are_counted_with_follow(spoor, strace):
    arguments = ["-f", "-c", "-e", "trace=access,fork,clone", program("many_children"), 20]
    assert without_times(spoor.trace(*arguments).text) == \
        without_times(strace.trace(*arguments).text)


@pytest.mark.host_only
def test_rows_are_sorted_by_time_and_add_up(spoor):
    *rows, total = ROW.finditer(spoor.trace("-c", "ls", "-lR", "/usr/include/linux").text)
    seconds = [float(row["seconds"]) for row in rows]
    assert seconds == sorted(seconds, reverse=True)
    assert sum(seconds) == pytest.approx(float(total["seconds"]), abs=len(rows) * 1e-6)
    assert sum(float(row["percent"]) for row in rows) == pytest.approx(100, abs=len(rows) * 0.01)
