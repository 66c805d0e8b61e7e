/* A binary's unwind tables for libdw, unless they are such that it must not see them. */
#pragma once

#include "symbol/elf/binary.h"

/* Of .eh_frame, or NULL. The caller ends it with dwarf_cfi_end(). */
Dwarf_CFI *exception_frames_of(struct binary *binary);

/* Of .debug_frame, or NULL. It belongs to the binary. */
Dwarf_CFI *debug_frames_of(struct binary *binary);
