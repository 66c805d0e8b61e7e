/* Which of a call's paths and descriptors count for -P and -e trace-fds=. */
#include "syscall/decoder.h"

/* The filters look at the call's inputs, so the value is a plain number there. */
void decode_unselected(struct decoder *d, struct value value)
{
	if (d->part == CALL_INPUTS)
		write_number(d->out, value_number(value), NUMBER_HEX);
	else
		decode_value(d, value);
}
