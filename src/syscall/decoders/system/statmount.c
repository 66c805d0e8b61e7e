/* What statmount returns: a struct, followed by the strings that it refers to by offset. */
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/shared.h"

#define STATMOUNT_SIZE 512

/* strace's text has no more of the strings; JSON has them all. */
#define STRINGS_IN_TEXT (3 * 4096)

/* As in any extensible struct, the members that a short buffer has no room for count as zero. */
void decode_statmount(struct decoder *d, struct value value)
{
	decode_padded(d, value, value.type->inner, STATMOUNT_SIZE);
}

/* The strings from `offset` on; empty if there are none. A and B are their address and size. */
static struct byte_range strings_from(struct decoder *d, u64 offset)
{
	u64 size = d->out->for_people ? MIN(d->parameters[1], STRINGS_IN_TEXT) : d->parameters[1];
	struct byte_range all = pieces_memory(d->memory, d->parameters[0], size);

	if (offset >= all.size || all.rest == ABSENT_UNREADABLE)
		return (struct byte_range){ .rest = all.rest };
	return (struct byte_range){ all.bytes + offset, all.size - offset, all.rest };
}

static void write_next_string(struct decoder *d, struct byte_range *strings)
{
	const u8 *nul = memchr(strings->bytes, 0, strings->size);
	size_t length = nul ? (size_t)(nul - strings->bytes) : strings->size - 1;
	unsigned int cut =
		STRING_CUT | (strings->rest == ABSENT_UNCAPTURED ? STRING_UNCAPTURED : 0);

	write_string(d->out, strings->bytes, length, nul ? 0 : cut);
	strings->bytes += length + 1;
	strings->size -= length + 1;
}

void decode_statmount_string(struct decoder *d, struct value value)
{
	struct byte_range strings = strings_from(d, value_number(value));

	if (!strings.size)
		return decode_value(d, value);
	write_next_string(d, &strings);
}

/* Several strings in a row; C is their number. */
void decode_statmount_strings(struct decoder *d, struct value value)
{
	struct byte_range strings = strings_from(d, value_number(value));
	u64 count = d->parameters[2];

	if (!strings.size)
		return decode_value(d, value);
	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < count; i++) {
		if (!strings.size && strings.rest != ABSENT_UNCAPTURED) {
			write_word(d->out, "???");
			break;
		}
		if (!strings.size || (i >= d->limits.string_limit && !d->limits.verbose)) {
			write_more(d->out, 0, strings.size ? ABSENT_BY_CHOICE : ABSENT_UNCAPTURED);
			break;
		}
		write_next_string(d, &strings);
	}
	write_end(d->out);
}
