"""Run inside gdb: writes what it sees of all variables at each line's address in some functions.

The environment gives FUNCTIONS (comma-separated), HITS (for each address) and OUTPUT.
"""

import json
import os

import gdb

MISSING = "<missing>"
IGNORED = "<ignored>"


def plain(value, depth=0):
    kind = value.type.strip_typedefs()
    try:
        if kind.code == gdb.TYPE_CODE_REF:
            return plain(value.referenced_value(), depth)
        if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) and depth < 3:
            return {f.name: plain(value[f], depth + 1) for f in kind.fields()
                    if f.name and hasattr(f, "bitpos") and not f.is_base_class}
        if kind.code == gdb.TYPE_CODE_ARRAY and 0 < kind.sizeof <= 64 and kind.target().sizeof > 1:
            return [plain(value[i], depth + 1) for i in range(kind.range()[1] + 1)]
        if kind.code == gdb.TYPE_CODE_FLT:
            return float(value)
        if kind.code == gdb.TYPE_CODE_ENUM:
            number = int(value)
            return next((f.name.split("::")[-1] for f in kind.fields() if f.enumval == number),
                        number)
        if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL):
            return int(value) if kind.sizeof <= 8 else IGNORED
        return hex(int(value)) if kind.code == gdb.TYPE_CODE_PTR else IGNORED
    except gdb.error:
        return MISSING


def variables(frame):
    found = {}
    block = gdb.block_for_pc(frame.pc())
    while block:
        for symbol in block:
            if (symbol.is_variable or symbol.is_argument) and symbol.name not in found:
                try:
                    found[symbol.name] = plain(symbol.value(frame))
                except gdb.error:
                    found[symbol.name] = MISSING
        block = None if block.function else block.superblock
    return found


class Watcher(gdb.Breakpoint):
    def __init__(self, address):
        super().__init__(f"*{address}", internal=True)
        self.hits = []

    def stop(self):
        self.hits.append(variables(gdb.newest_frame()))
        return len(self.hits) == int(os.environ["HITS"])


def line_addresses(name):
    symbol = gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)
    block = gdb.block_for_pc(int(symbol.value().address))
    while not block.superblock.is_static:
        block = block.superblock
    return {row.pc for row in symbol.symtab.linetable() if block.start <= row.pc < block.end}


def load_bias(address):
    rows = [line.split() for line in open(f"/proc/{gdb.selected_inferior().pid}/maps")]
    path = next(row[-1] for row in rows if address < int(row[0].split("-")[1], 16))
    return next(int(row[0].split("-")[0], 16) for row in rows if row[-1] == path)


def main():
    gdb.execute("set breakpoint pending on")
    gdb.execute("set breakpoint always-inserted on")
    gdb.execute("tbreak __libc_start_main")
    gdb.execute("run")
    addresses = sorted({a for name in os.environ["FUNCTIONS"].split(",")
                        for a in line_addresses(name)})
    bias = load_bias(addresses[0])
    watchers = {address - bias: Watcher(address) for address in addresses}
    while gdb.selected_inferior().pid:
        gdb.execute("continue")
        for watcher in watchers.values():
            if watcher.enabled and len(watcher.hits) >= int(os.environ["HITS"]):
                watcher.enabled = False
    with open(os.environ["OUTPUT"], "w") as output:
        json.dump({hex(address): w.hits for address, w in watchers.items() if w.hits}, output)


main()
