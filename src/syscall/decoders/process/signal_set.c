/* Signals by name, and sets of them. */
#include <string.h>
#include <sys/param.h>

#include "event/names.h"
#include "syscall/decoder.h"

#define SIGSET_SIZE 8

void decode_signal(struct decoder *d, struct value value)
{
	u64 number = value_number(value);

	write_constant(d->out, (struct constant){ number, NUMBER_SIGNED, signal_name(number) });
}

/* A set with two thirds of its signals is shown by those that it lacks. */
void decode_sigset(struct decoder *d, struct value value)
{
	unsigned int count = 8 * MIN(value.size, SIGSET_SIZE);
	u64 set = 0;

	memcpy(&set, value.bytes, count / 8);

	bool inverted = (unsigned int)__builtin_popcountll(set) >= count * 2 / 3 && count &&
			d->out->for_people;

	write_begin_labelled(d->out, GROUP_SET, inverted ? "~" : NULL);
	for (unsigned int bit = 0; bit < count; bit++) {
		if ((set >> bit & 1) == inverted)
			continue;
		if (d->out->constants == CONSTANTS_RAW)
			write_number(d->out, bit + 1, NUMBER_UNSIGNED);
		else
			write_word(d->out, signal_name(bit + 1) + strlen("SIG"));
	}
	write_end(d->out);
}

void decode_sized_sigset(struct decoder *d, struct value value)
{
	u64 address = value_number(value);

	if (!address || d->parameters[0] != SIGSET_SIZE || d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct value set = value_at(d, type_of(d, TYPE_sigset), address);

	if (set.size)
		decode_sigset(d, set);
	else
		write_address(d->out, address, d->rest);
}
