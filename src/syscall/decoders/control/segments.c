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
	u32 error = -(u32)value_number(value);

	if (!error || error > LARGEST_ERROR || !error_name(error) ||
	    !write_phrase(d->out, "%llu %s (%s)", value_number(value), error_name(error),
			  strerror((int)error)))
		decode_value(d, value);
}

void decode_chosen_segment(struct decoder *d, struct value value)
{
	struct value segment = value_in_memory(d, type_of(d, TYPE_segment), value_number(value));
	u64 entry = field_number(segment, "entry_number");

	if (segment.size && !write_phrase(d->out, "entry_number=%llu", entry))
		write_number(d->out, entry, NUMBER_UNSIGNED);
}

void decode_requested_segment(struct decoder *d, struct value value)
{
	u64 address = value_number(value);

	d->memory = &d->at_entry;

	struct value entry = value_in_memory(d, type_of(d, TYPE_uid), address);

	d->memory = &d->at_exit;
	if (!entry.size || d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct value segment = value_in_memory(d, type_of(d, TYPE_segment), address);

	write_begin(d->out, GROUP_STRUCT);
	write_field(d->out, "entry_number");
	decode_value(d, entry);
	if (segment.size && call_succeeded(d)) {
		if (field_number(segment, "entry_number") != value_number(entry)) {
			write_changed(d->out);
			decode_value(d, value_field(segment, "entry_number"));
		}
		decode_members(d, value_field(segment, "details"));
	} else {
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	}
	write_end(d->out);
}
