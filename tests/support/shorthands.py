"""Spells out what strace's text has in a notation of its own, and JSON as a plain value."""

import re
import socket

from support.strace_syntax import STRING, number, parse, unescape

# Where the text does not give a number that JSON has.
ANY_NUMBER = "?"
# The names that the text has in sums, as in SKF_NET_OFF+5.
TERMS = {"SKF_AD_OFF": 0xfffff000, "SKF_NET_OFF": 0xfff00000, "SKF_LL_OFF": 0xffe00000,
         "SKF_AD_VLAN_TPID": 60, "L2CAP_PSM_LE_DYN_START": 0x80, "L2CAP_PSM_DYN_START": 0x1001,
         "L2CAP_CID_DYN_START": 0x40, "TIPC_CLUSTER_SCOPE": 2, "TIPC_NODE_SCOPE": 3}


def term(text):
    return TERMS.get(text) or int(text, 0)


def sum_of_terms(match):
    return str(sum(map(term, match[0].split("+"))))


def shifted_parts(text):
    """Return {8: "A", 0: "B"} for A<<8|B."""
    parts = (part.partition("<<") for part in re.sub(r" /\*.*?\*/", "", text).split("|"))
    return {int(shift or 0): value for value, _, shift in parts}


def futex_operation(match):
    parts = shifted_parts(match[2])
    return (f"val3={{op={parts[28]}, oparg={parts[12]}, oparg_shift={int(bool(match[1]))}, "
            f"cmp={parts[24]}, cmparg={parts[0]}}}")


def perf_event(match):
    parts = shifted_parts(match[3])
    members = f"event={parts[0]}"
    if match[2] == "HW_CACHE":
        members = f"cache={parts[0]}, op={parts[8]}, result={parts[16]}"
    unused = f", unused={parts[24]}" if 24 in parts else ""
    return f"{match[1]}{{pmu={parts.get(32, 0)}, {members}{unused}}}"


def wait_status(match):
    state = {"EXITED": "exited", "SIGNALED": "killed", "STOPPED": "stopped",
             "CONTINUED": "continued"}[match["test"]]
    members = [f"value={ANY_NUMBER}", f"state={'dumped' if match['core'] else state}"]
    if match["operand"]:
        members.append(f"{'code' if state == 'exited' else 'signal'}={match['operand']}")
    if match["event"]:
        members.append(f"event={match['event']}")
    return f"{{{', '.join(members)}}}"


def fourcc(match):
    return str(int.from_bytes(bytes(number(byte) for _, byte in parse(match[1])), "little"))


def netlink_string(match):
    """In the text, the dots also mark a whole string that has no NUL."""
    is_whole = len(unescape(match[2][1:-1])) + 4 == int(match[1])
    return match[0].removesuffix("...") if is_whole else match[0]


def long_attribute(match):
    """The text takes a NUL in the last place that it shows for the end."""
    is_cut = len(unescape(match[2][1:-1])) == 31 and int(match[3]) > 32
    return f'{match[1]}{match[2][:-1]}\\0"..., size={match[3]}' if is_cut else match[0]


SHORTHANDS = [
    (r"inet_pton\(AF_INET6, (\S+), &(\w+)\)", r"\2=\1"),
    (r"inet_pton\(AF_INET6, (\S+?)\)", r"\1"),
    (r'if_nametoindex\("(.*?)"\)', lambda match: str(socket.if_nametoindex(match[1]))),
    (r"v4l2_fourcc\(((?:'.+?'(?:, )?){4})\)", fourcc),
    (r"=(\d+)/(\d+)\b", r"={numerator=\1, denominator=\2}"),
    (r"1<<(?=CAP_|TCP_|BR_BOOLOPT_|IFLA_STATS_)", ""),
    (r"1<<\((\w+_DIAG_\w+)-1\)", r"\1"),
    (r"SKF_\w+\+\w+", sum_of_terms),
    (r"L2CAP_\w+\+\w+", sum_of_terms),
    (r"scope=-(\w+)(?: /\* \S+ \*/)?", lambda match: f"scope={-term(match[1]) % 256}"),
    (r"nlmsg_type=(\w+)(?: /\* \S+ \*/)?<<8", r"nlmsg_type=\1"),
    (r"flag=,", "flag=0,"),
    (r"\|, c_", ", c_"),
    (r"c_cc=\[\[.*?\w\](?!=)", lambda match: re.sub(r"\[\w+\]=", "", match[0])),
    (r"val3=(FUTEX_OP_OPARG_SHIFT<<28\|)?([^,)]*<<12[^,)]*)", futex_operation),
    (r"(type=PERF_TYPE_(HARDWARE|HW_CACHE), [^,]*, config=)([^,]*)", perf_event),
    (r"\{WIF(?P<test>\w+)\(s\)(?: && \w+\(s\) == (?P<operand>\w+))?(?: \| 0x80)?"
     r"(?P<core> && WCOREDUMP\(s\))?\}(?:\|(?P<event>\w+)<<16)?", wait_status),
    (rf"nla_len=(\d+), nla_type=[^}}]*\}}, ({STRING})\.\.\.", netlink_string),
    (rf"(xattr\(.*value=)({STRING}), size=(\d+)", long_attribute),
    (r"<\.\.\. resuming interrupted (.*) \.\.\.>", r"resuming=\1"),
    (r"(modify_ldt\(.* = \d+) E.*", r"\1"),
    (r"(EVIOC\w+\(\w+) /\* \S+ \*/", r"\1"),
    (r"(?m)(NS_GET_NSTYPE\) += 0)$", r"\1 (0)"),
    # JSON has other names for these: its keys are unique, and have no spaces.
    (r"extra_data=", "excess="),
    (r"\{query_data=", "{query_address="),
    (r"(response_len=\d+, response=.*response_len)=", r"\1_again="),
    (r"\(old mask ", "(old_mask "),
]


def spelled_out(log: str) -> str:
    for pattern, replacement in SHORTHANDS:
        log = re.sub(pattern, replacement, log)
    return log
