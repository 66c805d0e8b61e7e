/* restart_syscall has no arguments, so it shows which call it resumes. */
#include "syscall/decoder.h"

void decode_resumed_call(struct decoder *d, struct value value)
{
	const char *name = d->call->interrupted ?: "system call";

	if (!write_phrase(d->out, "<... resuming interrupted %s ...>", name))
		write_word(d->out, name);
}
