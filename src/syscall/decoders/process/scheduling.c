/* CPU masks, and sched_setattr's struct. */
#include <errno.h>

#include "syscall/decoder.h"

/* The parameter is the size of the whole mask. */
void decode_cpu_mask(struct decoder *d, struct value value)
{
	write_begin(d->out, GROUP_SET);
	for (size_t cpu = 0; cpu < 8 * value.size; cpu++) {
		if (value.bytes[cpu / 8] >> cpu % 8 & 1)
			write_number(d->out, cpu, NUMBER_UNSIGNED);
	}
	if (d->parameters[0] > value.size)
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	write_end(d->out);
}

void decode_sched_request(struct decoder *d, struct value value)
{
	if (d->memory != &d->at_exit)
		return decode_value(d, value);
	if (call_result(d) != -E2BIG)
		return;

	struct value size = value_in_memory(d, type_of(d, TYPE_u32), value_number(value));

	if (!size.size)
		return;
	write_changed(d->out);
	write_begin(d->out, GROUP_STRUCT);
	write_field(d->out, "size");
	decode_value(d, size);
	write_end(d->out);
}
