/* The numbers of Video for Linux that are spelled in ways of their own. */
#include <linux/videodev2.h>
#include <stdio.h>

#include "syscall/decoders/ioctl/characters.h"
#include "syscall/decoders/shared.h"

#define SEARCH_FLAGS (V4L2_CTRL_FLAG_NEXT_CTRL | V4L2_CTRL_FLAG_NEXT_COMPOUND)

/* Four characters, and the format's name as a comment. */
void decode_v4l2_fourcc(struct decoder *d, struct value value)
{
	u32 code = value_number(value);
	const char *name = enum_name(value.type, code);
	struct quoted_character part[4];

	for (int i = 0; i < 4; i++)
		part[i] = quote_character(code >> 8 * i, false);
	if (d->out->constants == CONSTANTS_RAW ||
	    !write_phrase(d->out, "v4l2_fourcc(%s, %s, %s, %s)", part[0].text, part[1].text,
			  part[2].text, part[3].text))
		return decode_value(d, value);
	if (name)
		write_comment(d->out, "%s", name);
}

void decode_v4l2_fraction(struct decoder *d, struct value value)
{
	if (!write_phrase(d->out, "%llu/%llu", field_number(value, "numerator"),
			  field_number(value, "denominator")))
		decode_value(d, value);
}

/* A control without a name is shown by its place in its class. */
void decode_v4l2_control_id(struct decoder *d, struct value value)
{
	u32 id = value_number(value);
	const char *class = enum_name(type_of(d, TYPE_v4l2_control_class), id & ~0xffffU);
	char name[80];

	if (!class || enum_name(value.type, id))
		return decode_value(d, value);
	snprintf(name, sizeof(name), "%s+%#x", class, id & 0xffff);
	write_constant(d->out, (struct constant){ id, NUMBER_HEX, name });
}

void decode_v4l2_control_query_id(struct decoder *d, struct value value)
{
	u32 id = value_number(value);

	if (d->out->constants == CONSTANTS_RAW)
		return decode_value(d, value);
	write_begin(d->out, GROUP_OR);
	if (id & SEARCH_FLAGS)
		decode_as(d, TYPE_v4l2_control_search, id & SEARCH_FLAGS);
	decode_as(d, TYPE_v4l2_control_id, id & ~SEARCH_FLAGS);
	write_end(d->out);
}

/* Flags, with two fields about the timestamp among them. */
void decode_v4l2_buffer_state(struct decoder *d, struct value value)
{
	u32 state = value_number(value);
	u32 type = state & V4L2_BUF_FLAG_TIMESTAMP_MASK;
	u32 source = state & V4L2_BUF_FLAG_TSTAMP_SRC_MASK;
	u32 flags = state ^ type ^ source;

	if (d->out->constants == CONSTANTS_RAW)
		return decode_value(d, value);
	write_begin(d->out, GROUP_OR);
	if (flags)
		decode_as(d, TYPE_v4l2_buffer_flags, flags);
	decode_as(d, TYPE_v4l2_timestamp_type, type);
	decode_as(d, TYPE_v4l2_timestamp_source, source);
	write_end(d->out);
}
