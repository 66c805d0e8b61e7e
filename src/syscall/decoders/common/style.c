/* Values whose text does not simply follow -X. */
#include "syscall/decoders/common/style.h"

void decode_in_style(struct decoder *d, struct value value, enum constant_style style)
{
	enum constant_style chosen = d->out->constants;

	if (d->out->for_people)
		d->out->constants = style;
	decode_value(d, value);
	d->out->constants = chosen;
}

void decode_commented(struct decoder *d, struct value value)
{
	decode_in_style(d, value,
			d->out->constants == CONSTANTS_RAW ? CONSTANTS_RAW : CONSTANTS_BOTH);
}

void decode_number_and_name(struct decoder *d, struct value value)
{
	decode_in_style(d, value, CONSTANTS_BOTH);
}

void decode_names_only(struct decoder *d, struct value value)
{
	decode_in_style(d, value, CONSTANTS_NAMED);
}

static bool has_name(const struct type *type, u64 number)
{
	struct flags flags;

	if (type->kind == KIND_ENUM)
		return enum_name(type, number);
	if (type->kind != KIND_FLAGS)
		return true;
	flags_split(type, number, &flags);
	return flags.count;
}

void decode_name_of(struct decoder *d, struct value value)
{
	if (has_name(value.type, value_number(value)))
		decode_names_only(d, value);
}

void decode_result_flags(struct decoder *d, struct value value)
{
	if (d->out->constants != CONSTANTS_RAW)
		decode_name_of(d, value);
}
