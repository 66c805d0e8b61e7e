"""Every program in decode/ must read the same in spoor and in strace, in every style.

Comments in a program steer its test, as docs/testing.md describes:

    /* differs: REGEX -- reason */    the text that its groups capture may differ
    /* also: FLAGS */                 one more style to compare
    /* inject: EXPRESSION... */       and one more run in each style, with this tampering
"""

import shlex

import pytest

from support.exemptions import Exemption, comments, complaints, exemptions_in
from support.locations import IN_GUEST
from support.programs import DECODE_SOURCES, compiled
from support.strace_diff import compare_execution, compare_logs, compare_tampering

STYLES = ["", "-v", "-y", "-X raw", "-X verbose"]


def styles_of(source):
    return STYLES + [comment.removeprefix("also: ") for comment in comments(source, "also")]


def programs_and_styles():
    for source in DECODE_SOURCES:
        for style in styles_of(source):
            # The kernel's part is capture, and the default style covers that.
            marks = [pytest.mark.host_only] if style else []
            name = f"{source.stem}{style.replace(' ', '') or '-default'}"
            yield pytest.param(source, style, id=name, marks=marks)


@pytest.mark.parametrize("source, style", programs_and_styles())
def test_text_equals_strace(strace, source, style):
    comparison, result = compare_execution(strace.executable, [compiled(source)],
                                           shlex.split(style))
    assert result.returncode == 0, result.stderr
    # The kernel has no part in these.
    for comment in [] if IN_GUEST else comments(source, "inject"):
        faked, result = compare_tampering(strace.executable, [compiled(source)],
                                          comment.split()[1:], shlex.split(style))
        assert result.returncode == 0 and faked.total > 1, result.stderr
        comparison.equal += faked.equal
        comparison.differences += faked.differences
    if found := complaints(comparison, exemptions_in(source, style, styles_of(source))):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.host_only
@pytest.mark.parametrize("line, complaint", [
    ("f(TWO, 3)", None),
    ("f(TWO, 4)", "spoor:  f(TWO, 4)"),
    ("f(2, 3)", "unused exemption")])
def test_an_exemption_waives_only_its_groups_and_must_be_needed(line, complaint):
    comparison = compare_logs(f"7 {line}\n", "7 f(2, 3)\n")
    found = "\n".join(complaints(comparison, [Exemption(r"^f\((2|TWO), ", "a name")]))
    assert complaint in found if complaint else not found
