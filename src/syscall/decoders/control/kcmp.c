/* Descriptors of the process that the parameter names. Only the caller's own files are captured. */
#include "syscall/decoder.h"

void decode_foreign_descriptor(struct decoder *d, struct value value)
{
	const struct record *caller = &d->call->entry->task.head;
	u64 owner = d->parameters[0];

	if (owner == caller->pid || owner == caller->tid)
		decode_value(d, value);
	else
		write_descriptor(d->out, &(struct descriptor){ (int)value_number(value) });
}
