/* What the custom decoders of several areas share. It is defined in common/. */
#pragma once

#include "syscall/decoder.h"

/* Writes a number as one of the descriptions' types. */
static inline void decode_as(struct decoder *d, enum type_id id, u64 number)
{
	decode_number(d, type_of(d, id), number);
}

/* Likewise, with a name. */
static inline void write_member(struct decoder *d, const char *name, enum type_id id, u64 number)
{
	write_field(d->out, name);
	decode_as(d, id, number);
}

/* Shows only the pointer's address unless `follows`. */
void decode_pointer_when(struct decoder *d, struct value pointer, bool follows);

/* Writes the value as a `type` of `size` bytes, of which those that it lacks are zero. */
void decode_padded(struct decoder *d, struct value value, const struct type *type, size_t size);

/* Writes, as one more member, what a struct of `size` bytes has after the `known` ones, if not
 * zero. */
void decode_struct_tail(struct decoder *d, u64 address, size_t known, u64 size);

/*
 * Writes a value whose forms -X chooses between: raw, spelled, or raw with the spelling as a
 * comment. decode_value() and the next two can serve as forms.
 */
void write_forms(struct decoder *d, struct value value, custom_decoder *raw,
		 custom_decoder *spelled);
custom_decoder write_hex_number, write_hex_bytes;

struct spelling {
	char text[96];
};

/* A value of an enum as the text would show it, for a longer phrase such as FUTEX_OP_ADD<<28. */
struct spelling spell_constant(const struct decoder *d, enum type_id id, u64 number);

/* Comment on the last value. A second has 10 to the power of `digits` of `fraction` or `amount`. */
void write_date_comment(struct decoder *d, s64 seconds, u64 fraction, int digits);
void write_seconds_comment(struct decoder *d, const char *sign, u64 amount, int digits);
