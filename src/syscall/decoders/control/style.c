/* Values of several parts, each of which -X would otherwise spell. */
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

void decode_memory_tags(struct decoder *d, struct value value)
{
	write_wordf(d->out, "%#llx<<PR_MTE_TAG_SHIFT", value_number(value) >> PR_MTE_TAG_SHIFT);
}
