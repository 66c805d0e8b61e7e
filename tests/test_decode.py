"""Every program in decode/ must read the same in spoor and in strace, in every style.

Two kinds of comment in a program steer its test:

    /* differs: REGEX -- reason */    lines that match, in either tracer's text, may differ
    /* also: FLAGS */                 one more style to compare
"""

import re
import shlex

import pytest

from support.programs import DECODE_SOURCES, compiled
from support.strace_diff import Comparison, compare_execution

STYLES = ["", "-v", "-y", "-X raw", "-X verbose"]


def directives(source, name):
    """Return the text of each `/* name: text */` comment, with wrapped lines joined."""
    comments = re.findall(rf"/\*[\s*]*{name}: (.*?)\s*\*/", source.read_text(), re.DOTALL)
    return [re.sub(r"\s*\n\s*\*? *", " ", comment) for comment in comments]


def accepted_differences(source):
    for directive in directives(source, "differs"):
        pattern, _, reason = directive.partition(" -- ")
        assert reason, f"{source.name}: 'differs: {directive}' gives no reason"
        yield pattern


def programs_and_styles():
    for source in DECODE_SOURCES:
        for style in STYLES + directives(source, "also"):
            # The kernel's part is capture, and the default style covers that.
            marks = [pytest.mark.host_only] if style else []
            name = f"{source.stem}{style.replace(' ', '') or '-default'}"
            yield pytest.param(source, style, id=name, marks=marks)


@pytest.mark.parametrize("source, style", programs_and_styles())
def test_text_equals_strace(strace, source, style):
    accepted = list(accepted_differences(source))
    comparison, result = compare_execution(strace.executable, [compiled(source)],
                                           shlex.split(style))
    assert result.returncode == 0, result.stderr
    unexpected = [pair for pair in comparison.differences if not any(map(pair.matches, accepted))]
    if unexpected:
        pytest.fail(Comparison(comparison.equal, unexpected).report(every_pair=True), pytrace=False)


@pytest.mark.host_only
@pytest.mark.parametrize("source", DECODE_SOURCES, ids=[source.stem for source in DECODE_SOURCES])
def test_json_is_valid(spoor, source):
    events = spoor.trace("-f", "--json", compiled(source)).events
    assert events[0]["name"] == "execve"
    assert events[-1]["kind"] == "exit"
