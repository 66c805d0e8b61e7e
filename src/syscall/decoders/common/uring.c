#include "syscall/decoders/shared.h"

void decode_uring_file(struct decoder *d, struct value value)
{
	u64 file = value_number(value);

	if (!(file & URING_FIXED_FILE))
		return decode_value(d, value);
	write_begin_labelled(d->out, GROUP_CALL, "registered");
	write_member(d, "registered", TYPE_u64, (u32)file);
	write_end(d->out);
}
