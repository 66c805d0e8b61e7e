/* The irregular values of socket options. */
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/shared.h"

#define ICMP_FILTER_BITS 32

void decode_number_option(struct decoder *d, struct value value)
{
	if (d->parameters[0] != sizeof(int))
		return decode_bytes(d, value.bytes, value.size, d->parameters[1] ? STRING_HEX : 0);
	write_begin(d->out, GROUP_POINTEE);
	decode_value(d, value);
	write_end(d->out);
}

/* The lowest port is in the lower half. Zero leaves a bound as the system has it. */
void decode_ip_port_range(struct decoder *d, struct value value)
{
	u32 range = value_number(value), low = range & 0xffff, high = range >> 16;

	decode_value(d, value);
	if (range && (!high || low <= high) && d->out->constants != CONSTANTS_RAW)
		write_comment(d->out, "%.0u..%.0u", low, high);
}

/* For people, a set with most of its members is shown by those that it lacks. */
void decode_icmp_filter(struct decoder *d, struct value value)
{
	u32 types = UINT32_MAX;

	/* Missing bytes count as all ones. */
	memcpy(&types, value.bytes, MIN(value.size, sizeof(types)));

	bool inverted = d->out->for_people && __builtin_popcount(types) > ICMP_FILTER_BITS / 2;

	write_begin_labelled(d->out, GROUP_SET, inverted ? "~" : NULL);
	for (unsigned int type = 0; type < ICMP_FILTER_BITS; type++) {
		if ((types >> type & 1) != inverted)
			decode_as(d, TYPE_icmp_type, type);
	}
	write_end(d->out);
}
