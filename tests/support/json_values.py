"""Checks that each JSON event has just the values that the text of the same event shows.

The text is parsed into a tree, which is walked together with the JSON value. Each match_ function
raises Mismatch, or returns the remarks that the event must have for that value, as in
("cut", "argv[1]") or ("paths", "fd", "/dev/null").
"""

import re
from collections import defaultdict

from support.shorthands import ANY_NUMBER, spelled_out
from support.strace_diff import lines_by_thread
from support.strace_syntax import CHANGED, Group, number, parse, unescape

CALL = re.compile(r"(\w+)\((.*)\) = (.*?)(?: (E\w+))?(?: \((.*)\))?")
SIGNAL = re.compile(r"--- (\w+) \{(.*)\} ---( stops)?")
EXIT = re.compile(r"\+\+\+ (?:exited with (\d+)|killed by (\w+)( \(core dumped\))?) \+\+\+")
ADDRESS = re.compile(r"0x[0-9a-f]+")
HARDWARE_ADDRESS = re.compile(r"[0-9a-f]{2}(:[0-9a-f]{2})*")


class Mismatch(Exception):
    def __str__(self):
        return "at '{}' the text has {}, and JSON has {!r}".format(*self.args)


def require(condition, place, shown, value):
    if not condition:
        raise Mismatch(place, shown, value)


def match_string(token, value, place):
    prefix, _, rest = token.partition('"')
    body, _, dots = rest.rpartition('"')
    data = unescape(body)
    exact = prefix + data.decode(errors="surrogateescape")
    require(value == re.sub("[\udc80-\udcff]", "\ufffd", exact), place, token, value)
    return [("cut", place)] * bool(dots) + [("bytes", place, data.hex())] * (value != exact)


def match_token(token, value, place):
    if token[0] in '"@':
        return match_string(token, value, place)
    if token[-1] in ">)" and (descriptor := re.fullmatch(r"(.*?)<(.*)>.*", token)):
        return [*match_token(descriptor[1], value, place),
                ("paths", place, unescape(descriptor[2]).decode())]
    if token[-1] == "/":
        digits, names = token.removesuffix(" */").split(" /* ")
        return match(digits if type(value) is int else parse(names)[0][1], value, place)
    if token == "???" and value != token:
        require(ADDRESS.fullmatch(str(value)), place, token, value)
        return [("unreadable", place)]
    if type(value) is list:
        return match_flags([(None, token)], value, place)
    if type(value) is int:
        require(number(token) == value or token == ANY_NUMBER, place, token, value)
    elif token == "NULL":
        require(value is None, place, token, value)
    elif HARDWARE_ADDRESS.fullmatch(token) and place.endswith(("sa_data", "]")):
        # The text ends some of those in netlink attributes early.
        require(f"{value}:".startswith(f"{token}:"), place, token, value)
    else:
        require(token == value and not token.lstrip("-").isdigit(), place, token, value)
        if token.startswith("0x"):
            return [("address", place)]
    return []


def match_flags(terms, value, place):
    if type(value) is list:
        return match_list([] if terms == [(None, "0")] and not value else terms, value, place)
    if type(value) is int:
        numbers = [number(term) for _, term in terms]
        require(None not in numbers and sum(numbers) == value, place, terms, value)
    else:
        require(isinstance(value, str) and [term for _, term in terms] == value.split("|"),
                place, terms, value)
    return []


def match_complement(members, value, place):
    """The text has what the set lacks. Together they fill whole bytes, each bit once."""
    require(type(value) is list, place, members, value)
    bits = [number(token) or token for _, token in members] + value
    require(len(set(bits)) == len(bits) and len(bits) % 8 == 0, place, members, value)
    return []


def is_dots(node):
    return type(node) is str and node.startswith("...")


def match_list(members, value, place):
    remarks = []
    if members and is_dots(dots := members[-1][1]):
        remarks.append(("cut" if dots == "..." else "unreadable", place))
        members = members[:-1]
    require(type(value) is list and len(value) == len(members), place, members, value)
    for index, (_, node) in enumerate(members):
        remarks += match(node, value[index], f"{place}[{index}]")
    return remarks


def match_object(members, value, place):
    remarks, shown = [], []
    for name, node in members:
        if type(node) is Group and len(node.members) == 2 and node.members[1][0] == CHANGED \
                and node.opener == "[":
            shown += [(name, node.members[0][1]), node.members[1]]
        elif not is_dots(node):
            shown.append((name, node))
        elif node != "...":
            remarks.append(("unreadable", place))
    require(type(value) is dict and len(value) == len(shown), place, members, value)
    previous = ""
    for (name, node), key in zip(shown, value):
        expected = f"{previous}_out" if name == CHANGED else name
        # The writer numbers a member that its decoder has not named.
        require(key == expected if name else not re.fullmatch(r"value\d+", key), place, name, key)
        remarks += match(node, value[key], f"{place}.{key}" if place else key)
        previous = key
    return remarks


def match(node, value, place):
    if type(node) is str:
        return match_token(node, value, place)
    opener, members = node
    if opener == "|":
        return match_flags(members, value, place)
    if opener == "~[":
        return match_complement(members, value, place)
    if opener == "{" or opener[-1] == "(" and type(value) is dict:
        return match_object(members, value, place)
    if len(members) != 1:
        return match_list(members, value, place)
    # [1] is an array or a pointer to a value, and htons(1) is that value.
    try:
        return match_list(members, value, place)
    except Mismatch:
        return match(members[0][1], value, place)


def match_keys(event, **expected):
    """None stands for a key that is absent."""
    for key, value in expected.items():
        require(event.get(key) == value and type(event.get(key)) is type(value),
                key, value, event.get(key))


def match_call(event, name, arguments, result, error, note):
    if result == "-1" and (unnamed := re.fullmatch(r"errno (\d+)", note or "")):
        error = unnamed[1]
    match_keys(event, kind="syscall", name=name, error=error)
    if name.endswith("sigreturn"):
        arguments = arguments.replace("sigmask=", "frame=")
    remarks = match_object(parse(arguments), event["args"], "")
    if error or result == "?":
        match_keys(event, ret=-1 if error else None, result=None, note=None)
        return remarks
    remarks += match(result, event.get("result", event["ret"]), "result")
    # i386's ipc call returns 0, and stores the address.
    if type(event.get("result")) is int and name != "shmat":
        match_keys(event, ret=event["result"])
    if note or "note" in event:
        members = parse(re.sub(r"(^|, )([a-z_]+) ", r"\1\2=", note or ""))
        remarks += match_object(members, event.get("note"), "note")
    return remarks


def match_remarks(expected, event):
    actual = {(kind, place) for kind in ("cut", "unreadable") for place in event.get(kind, [])}
    actual |= {(kind, *item) for kind in ("bytes", "paths") for item in event.get(kind, {}).items()}
    # The text does not say why it shows an address.
    addresses = {remark for remark in expected if remark[0] == "address"}
    expected -= addresses
    actual -= {("unreadable", place) for _, place in addresses}
    require(actual == expected, "remarks", expected - actual, actual - expected)


def match_event(line, event):
    remarks = []
    if signal := SIGNAL.fullmatch(line):
        match_keys(event, kind="signal", name=signal[1], stops=signal[3] and True)
        remarks = match_object(parse(signal[2]), event["args"], "")
    elif end := EXIT.fullmatch(line):
        match_keys(event, kind="exit", status=end[1] and int(end[1]), signal=end[2],
                   core_dumped=end[3] and True)
    else:
        remarks = match_call(event, *CALL.fullmatch(line).groups())
    match_remarks(set(remarks), event)


def with_stops_joined(lines):
    return "\n".join(lines).replace("\n--- stopped by SIGSTOP ---", " stops").split("\n")


def mismatches(log: str, events: list[dict]) -> list[tuple[Mismatch, str]]:
    """Compare text written with -f -N with JSON. Return each mismatch with its line."""
    events_of = defaultdict(list)
    for event in events:
        events_of[event["tid"]].append(event)
    lines_of = lines_by_thread(spelled_out(log))
    assert lines_of.keys() == events_of.keys()
    found = []
    for tid, lines in lines_of.items():
        for line, event in zip(with_stops_joined(lines), events_of[tid], strict=True):
            try:
                match_event(line, event)
            except Mismatch as mismatch:
                found.append((mismatch, line))
    return found
