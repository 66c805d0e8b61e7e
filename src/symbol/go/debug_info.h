/*
 * Writes Go's table as DWARF, so that lines and inlined calls are found as in any other program.
 * There are no variables or types in it.
 */
#pragma once

#include "symbol/elf/binary_state.h"

/*
 * Makes a file in memory, unless the binary's own DWARF covers its Go code or there is no readable
 * table. `own` may be NULL. What it says of a cgo program's C is kept, so its file must stay open.
 */
bool go_debug_file_make(struct elf_file *file, struct binary *binary, Dwarf *own);

/* Whether that file is all that describes the code at an address. */
bool go_is_stripped_at(struct binary *binary, uint64_t address);
