/* Follows pointers that the dynamic linker fills in, as far as they stay within the file. */
#pragma once

#include "symbol/code/machine_code.h"

/* What a slot of the GOT or of a table holds once the file is relocated; an IFUNC's resolver. */
uint64_t slot_value(struct binary *binary, uint64_t slot);

/* Where a call or a jump leads, directly or through the PLT or the GOT; or 0. */
uint64_t branch_destination(struct binary *binary, const struct instruction *branch);

/* The mangled name of what the PLT's stub at an address leads to, or NULL. */
const char *stub_target(struct binary *binary, uint64_t address, struct code_range *stub);
