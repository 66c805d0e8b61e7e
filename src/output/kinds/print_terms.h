/* The arguments of a compiled print format. */
#pragma once

#include "event/point.h"

struct tep_event;
struct tep_print_arg;
struct term;

/* Owns the terms. Zero all but the event. */
struct terms {
	struct tep_event *event;
	struct term **all;
	size_t count;
	u64 data_size; /* that they read, beside what dynamic fields point to */
};

/* These return NULL for what is not supported. */
const struct term *number_term(struct terms *terms, const struct tep_print_arg *argument);
const struct term *text_term(struct terms *terms, const struct tep_print_arg *argument);

/* Whether a width applies to the whole of its text; with names, it does not. */
bool term_takes_width(const struct term *term);

void terms_free(struct terms *terms);

/* The hit must have `data_size` bytes. */
u64 term_number(const struct term *term, const struct point_hit *hit);
void term_add_text(const struct term *term, const struct point_hit *hit, struct buffer *buffer);

/* Of 1, 2, 4 or 8 bytes. */
static inline u64 load_unsigned(const u8 *bytes, u32 size)
{
	u64 wide;
	u32 narrow;

	if (size == sizeof(wide))
		return memcpy(&wide, bytes, sizeof(wide)), wide;
	if (size == sizeof(narrow))
		return memcpy(&narrow, bytes, sizeof(narrow)), narrow;
	return size == 1 ? bytes[0] : bytes[0] | (u32)bytes[1] << 8;
}
