/*
 * Writes Go's table as DWARF, so that lines and inlined calls are found as in any other program.
 * There are no variables or types in it.
 */
#pragma once

#include "symbol/elf/binary_state.h"

/* Makes a file in memory. False if the binary has no readable table. */
bool go_debug_file_make(struct elf_file *file, struct binary *binary);
