/* Sets of capabilities. */
#include <stdio.h>

#include "syscall/decoders/shared.h"

#define WORD_BITS 32

static void write_capability_word(struct decoder *d, u32 word, unsigned int first)
{
	struct flags flags = { word, word, "CAP_???", NUMBER_HEX };
	char names[WORD_BITS][40];

	for (unsigned int bit = 0; bit < WORD_BITS; bit++) {
		const char *name = enum_name(type_of(d, TYPE_capability), first + bit);

		if (!name || !(word >> bit & 1))
			continue;
		snprintf(names[bit], sizeof(*names), "%s%s", d->out->for_people ? "1<<" : "", name);
		flags.names[flags.count++] = names[bit];
		flags.unnamed &= ~(1U << bit);
	}
	write_flags(d->out, &flags);
}

void decode_capability_mask(struct decoder *d, struct value value)
{
	u32 low = value_number(value), high = value_number(value) >> WORD_BITS;

	write_begin(d->out, GROUP_OR);
	if (low || !high)
		write_capability_word(d, low, 0);
	if (high)
		write_capability_word(d, high, WORD_BITS);
	write_end(d->out);
}

/* The parameter is the address of the header, without which the layout is unknown. */
void decode_capability_data(struct decoder *d, struct value value)
{
	const struct type *header = type_of(d, TYPE_capability_header);

	decode_pointer_when(d, value,
			    pieces_memory(&d->at_entry, d->parameters[0], header->size).size ==
				    header->size);
}
