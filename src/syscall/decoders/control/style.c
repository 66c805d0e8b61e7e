/* Values whose text does not simply follow -X. */
#include "syscall/decoders/control/style.h"

#include <linux/prctl.h>
#include <stdio.h>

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

void decode_in_style(struct decoder *d, const struct type *type, u64 number,
		     enum constant_style style)
{
	enum constant_style chosen = d->out->constants;

	if (d->out->for_people)
		d->out->constants = style;
	decode_number(d, type, number);
	d->out->constants = chosen;
}

void decode_commented(struct decoder *d, struct value value)
{
	decode_in_style(d, value.type, value_number(value),
			d->out->constants == CONSTANTS_RAW ? CONSTANTS_RAW : CONSTANTS_BOTH);
}

void decode_names_only(struct decoder *d, struct value value)
{
	decode_in_style(d, value.type, value_number(value), CONSTANTS_NAMED);
}

void decode_as_one_number(struct decoder *d, struct value value)
{
	if (d->out->constants == CONSTANTS_NAMED)
		return decode_value(d, value);
	write_number(d->out, value_number(value), NUMBER_HEX);
	if (d->out->constants == CONSTANTS_RAW)
		return;
	write_begin(d->out, GROUP_COMMENT);
	decode_names_only(d, value);
	write_end(d->out);
}

void decode_result_flags(struct decoder *d, struct value value)
{
	struct flags flags = { .count = 1 };

	if (value.type->kind == KIND_FLAGS)
		flags_split(value.type, value_number(value), &flags);
	if (flags.count && d->out->constants != CONSTANTS_RAW)
		decode_names_only(d, value);
}

void decode_result_name(struct decoder *d, struct value value)
{
	if (enum_name(value.type, value_number(value)))
		decode_names_only(d, value);
}

void decode_memory_tags(struct decoder *d, struct value value)
{
	write_wordf(d->out, "%#llx<<PR_MTE_TAG_SHIFT", value_number(value) >> PR_MTE_TAG_SHIFT);
}
