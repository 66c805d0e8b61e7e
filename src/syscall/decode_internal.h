/* The parts of the generic decoder, for one another. */
#pragma once

#include "syscall/decoder.h"

void decode_scalar(struct decoder *d, const struct type *type, u64 number);
void decode_descriptor(struct decoder *d, const struct type *type, int number);
void decode_pointer(struct decoder *d, const struct type *type, u64 address);

/* Chars, arrays, lists and bit sets, from a span that may be shorter than they are. */
void decode_sequence(struct decoder *d, const struct type *type, u64 address, struct span span,
		     u64 length);

/* Writes the result, and any note. */
void decode_result(struct decoder *d);
