/*
 * The kernel cannot probe every instruction. It refuses some, without a word if their file is
 * mapped later, and takes others for something else, which changes what the program does.
 */
#pragma once

#include "symbol/elf/binary.h"

/*
 * Finds the address at which to probe for `address`: itself, or a later one that is reached just
 * as often, with the same general registers and memory. With `keeps_vectors`, the vector registers
 * are the same too. Returns 0 if there is none.
 */
uint64_t probeable_address(struct binary *binary, uint64_t address, bool keeps_vectors);

/* The mnemonic, for messages. */
const char *instruction_name_at(const struct binary *binary, uint64_t address);
