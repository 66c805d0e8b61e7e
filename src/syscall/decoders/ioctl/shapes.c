/* Small departures from how a type is usually shown, which requests of several groups share. */
#include <sys/param.h>

#include "syscall/decoders/shared.h"

/* An array that only -v shows whole. */
void decode_ioctl_first_two(struct decoder *d, struct value pointer)
{
	u32 limit = d->limits.string_limit;

	d->limits.string_limit = MIN(limit, 2);
	decode_value(d, pointer);
	d->limits.string_limit = limit;
}

/* An array of which nothing is shown; the value is its length. */
void decode_ioctl_elided(struct decoder *d, struct value count)
{
	write_begin(d->out, GROUP_ARRAY);
	if (value_number(count))
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	write_end(d->out);
}

void decode_ioctl_bracketed(struct decoder *d, struct value value)
{
	write_begin(d->out, GROUP_POINTEE);
	decode_value(d, value);
	write_end(d->out);
}

/* What the call has made of the member that was written last: ` => VALUE`. */
void decode_ioctl_changed(struct decoder *d, struct value value)
{
	write_changed(d->out);
	decode_value(d, value);
}

/* An array whose elements differ in type, described as a struct. */
void decode_ioctl_tuple(struct decoder *d, struct value value)
{
	write_begin(d->out, GROUP_ARRAY);
	decode_members(d, value);
	write_end(d->out);
}

/* An enum's name in every -X style, or nothing. */
void decode_ioctl_name_alone(struct decoder *d, struct value value)
{
	const char *name = enum_name(value.type, value_number(value));

	if (name)
		write_word(d->out, name);
	else if (!d->out->for_people)
		decode_value(d, value);
}

/* The parameter is the number of digits after the point. */
void decode_ioctl_seconds(struct decoder *d, struct value value)
{
	s64 number = value_number(value);
	int digits = d->parameters[0];

	decode_value(d, value);
	write_seconds_comment(d, number < 0 ? "-" : "", number < 0 ? -(u64)number : (u64)number,
			      digits);
}

/* A struct of `sec` and `nsec`. The parameter says whether -X raw shows the date too. */
void decode_ioctl_date(struct decoder *d, struct value value)
{
	bool is_dated = d->parameters[0] || d->out->constants != CONSTANTS_RAW;

	decode_value(d, value);
	if (is_dated)
		write_date_comment(d, field_number(value, "sec"), field_number(value, "nsec"), 9);
}

/* Text names this member twice. */
void decode_bsg_response_length(struct decoder *d, struct value value)
{
	if (!write_phrase(d->out, "response_len=%llu", value_number(value)))
		decode_value(d, value);
}
