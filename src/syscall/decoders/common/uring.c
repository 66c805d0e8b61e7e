#include "syscall/decoder.h"

void decode_uring_file(struct decoder *d, struct value value)
{
	u64 file = value_number(value);

	if (!(file & URING_FIXED_FILE))
		return decode_value(d, value);
	write_begin_labelled(d->out, GROUP_CALL, "registered");
	write_field(d->out, "registered");
	write_number(d->out, (u32)file, NUMBER_UNSIGNED);
	write_end(d->out);
}
