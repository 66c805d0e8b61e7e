/* The device mapper's version, and its chains of records. */
#include <sys/param.h>

#include "syscall/decoder.h"

/* The parameter says whether the layout of this version is unknown. */
void decode_dm_version(struct decoder *d, struct value value)
{
	bool is_unknown = d->parameters[0];

	decode_value(d, value);
	if (is_unknown)
		write_comment(d->out, "unsupported device mapper ABI version");
}

/* The parameter says whether the size leaves out part of the header. */
void decode_dm_size(struct decoder *d, struct value value)
{
	bool is_short = d->parameters[0];

	decode_value(d, value);
	if (is_short)
		write_comment(d->out, "data_size too small");
}

/*
 * Writes the records into the array that is open. The parameters are the most records, and whether
 * `next` counts from the first record.
 */
void decode_dm_records(struct decoder *d, struct value value)
{
	const struct type *type = value.type->inner;
	u64 count = d->parameters[0], offset = 0;
	bool from_first = d->parameters[1];

	for (u64 i = 0; i < count; i++) {
		struct value record = value_part(value, type, offset, value.size);

		if (!value_field(record, "next").size)
			return write_more(d->out, 0, ABSENT_BY_CHOICE);

		u64 next = field_number(record, "next") + (from_first ? 0 : offset);

		decode_value(d, record);
		if (next <= offset)
			return;
		offset = MIN(next, value.size);
	}
}
