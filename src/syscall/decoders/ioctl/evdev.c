/* The sets of codes that an input device reports. */
#include <sys/param.h>

#include "syscall/decoder.h"

#define ABBREVIATED_COUNT 4

static void write_words(struct decoder *d, struct value value)
{
	const struct type *word = type_of(d, TYPE_xlong);

	write_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < value.size / word->size; i++) {
		if (!d->limits.verbose && i == d->limits.string_limit) {
			write_more(d->out, 0, ABSENT_BY_CHOICE);
			break;
		}
		decode_value(d, value_part(value, word, i * word->size, word->size));
	}
	write_end(d->out);
}

/* The parameter is the number of bits that count. */
void decode_evdev_bits(struct decoder *d, struct value value)
{
	u64 count = MIN(d->parameters[0], 8 * value.size), shown = 0;

	if (d->out->constants == CONSTANTS_RAW)
		return write_words(d, value);
	write_begin(d->out, GROUP_SET);
	for (u64 bit = 0; bit < count; bit++) {
		if (!(value.bytes[bit / 8] >> bit % 8 & 1))
			continue;
		if (!d->limits.verbose && shown++ == ABBREVIATED_COUNT) {
			write_more(d->out, 0, ABSENT_BY_CHOICE);
			break;
		}
		decode_number(d, value.type->inner, bit);
	}
	write_end(d->out);
	if (d->out->constants == CONSTANTS_BOTH) {
		write_begin(d->out, GROUP_COMMENT);
		write_words(d, value);
		write_end(d->out);
	}
}
