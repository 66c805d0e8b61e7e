/* Signals by name, and sets of them. */
#include <string.h>
#include <sys/param.h>

#include "event/names.h"
#include "syscall/decoders/shared.h"

#define SIGSET_SIZE 8

void decode_signal(struct decoder *d, struct value value)
{
	u64 number = value_number(value);

	write_constant(d->out, (struct constant){ number, NUMBER_SIGNED, signal_name(number) });
}

void decode_signal_name(struct decoder *d, struct value value)
{
	const char *name = signal_name(value_number(value));

	if (name)
		write_word(d->out, name);
}

/* A set with two thirds of its signals is shown by those that it lacks. It counts in words. */
void decode_sigset(struct decoder *d, struct value value)
{
	size_t size = MIN(value.size, SIGSET_SIZE);
	unsigned int count = 8 * roundup(size, sizeof(u32));
	u64 set = 0;

	if (size)
		memcpy(&set, value.bytes, size);

	bool inverted = (unsigned int)__builtin_popcountll(set) >= count * 2 / 3 && count &&
			d->out->for_people;

	write_begin_labelled(d->out, GROUP_SET, inverted ? "~" : NULL);
	for (unsigned int bit = 0; bit < count; bit++) {
		if ((set >> bit & 1) == inverted)
			continue;
		write_constant(d->out, (struct constant){ bit + 1, NUMBER_UNSIGNED,
							  signal_name(bit + 1) + strlen("SIG") });
	}
	write_end(d->out);
}

void decode_sized_sigset(struct decoder *d, struct value value)
{
	u64 size = d->parameters[0];

	decode_pointer_when(d, value, size >= d->abi->long_size && size <= SIGSET_SIZE);
}

void decode_replaced_mask(struct decoder *d, struct value value)
{
	if (d->out->for_people)
		write_field(d->out, "old mask");
	decode_value(d, value);
}
