#pragma once

#include "syscall/decoder.h"

/* Writes, as one more member, what a struct of `size` bytes has after the `known` ones, if not
 * zero. */
void decode_struct_tail(struct decoder *d, u64 address, size_t known, u64 size);
