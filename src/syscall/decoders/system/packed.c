/* Numbers that pack several fields. */
#include "syscall/decoder.h"

/* -X raw and -X verbose show such a number whole, not field by field. */
void decode_packed(struct decoder *d, struct value value)
{
	enum constant_style style = d->out->constants;

	if (style == CONSTANTS_NAMED)
		return decode_value(d, value);
	write_number(d->out, value_number(value), NUMBER_HEX);
	if (style == CONSTANTS_RAW)
		return;
	write_begin(d->out, GROUP_COMMENT);
	d->out->constants = CONSTANTS_NAMED;
	decode_value(d, value);
	d->out->constants = style;
	write_end(d->out);
}
