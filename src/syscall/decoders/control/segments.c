/* Segment descriptors: struct user_desc. */
#include <string.h>

#include "event/names.h"
#include "syscall/decoder.h"

#define LARGEST_ERROR 4095

void decode_segment_number(struct decoder *d, struct value value)
{
	if (!write_phrase(d->out, "%#08llx", value_number(value)))
		decode_value(d, value);
}

/* modify_ldt returns its errors as 32 bits, so to a 64-bit caller they look like large results. */
void decode_ldt_result(struct decoder *d, struct value value)
{
	u64 result = value_number(value);
	u32 error = -(u32)result;

	if (result < (u32)-LARGEST_ERROR || !error || !d->out->for_people)
		decode_value(d, value);
	else if (error_name(error))
		write_phrase(d->out, "%lld %s (%s)", result, error_name(error),
			     strerror((int)error));
	else
		write_phrase(d->out, "%lld (errno %u)", result, error);
}

void decode_chosen_segment(struct decoder *d, struct value value)
{
	struct value segment = value_in_memory(d, type_of(d, TYPE_segment), value_number(value));
	u64 entry = field_number(segment, "entry_number");

	if (segment.size && !write_phrase(d->out, "entry_number=%llu", entry))
		write_number(d->out, entry, NUMBER_UNSIGNED);
}
