/* Values whose text does not simply follow -X. */
#include <stdio.h>

#include "syscall/decoders/shared.h"

void write_hex_number(struct decoder *d, struct value value)
{
	write_number(d->out, value_number(value), NUMBER_HEX);
}

void write_hex_bytes(struct decoder *d, struct value value)
{
	write_string(d->out, value.bytes, value.size, STRING_HEX);
}

void write_forms(struct decoder *d, struct value value, custom_decoder *raw,
		 custom_decoder *spelled)
{
	if (d->out->constants == CONSTANTS_NAMED)
		return spelled(d, value);
	raw(d, value);
	if (d->out->constants == CONSTANTS_RAW)
		return;
	write_begin(d->out, GROUP_COMMENT);
	spelled(d, value);
	write_end(d->out);
}

struct spelling spell_constant(const struct decoder *d, enum type_id id, u64 number)
{
	const struct type *type = type_of(d, id);
	const char *name = enum_name(type, number);
	const char *comment = name ?: type->names->unknown;
	struct spelling spelling;

	if (name && d->out->constants == CONSTANTS_NAMED)
		snprintf(spelling.text, sizeof(spelling.text), "%s", name);
	else if (comment && d->out->constants != CONSTANTS_RAW)
		snprintf(spelling.text, sizeof(spelling.text), "%#llx /* %s */", number, comment);
	else
		snprintf(spelling.text, sizeof(spelling.text), "%#llx", number);
	return spelling;
}

/* Writes a value as text would with another -X. JSON has only one style. */
static void decode_in_style(struct decoder *d, struct value value, enum constant_style style)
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
