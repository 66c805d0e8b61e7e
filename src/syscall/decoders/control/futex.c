/* What FUTEX_WAKE_OP does to its second word, and when it then wakes that word's waiters. */
#include <linux/futex.h>
#include <stdio.h>

#include "syscall/decoders/shared.h"

static struct spelling spell_part(const struct decoder *d, enum type_id id, u64 number, int shift)
{
	const struct type *type = type_of(d, id);
	struct spelling part;

	if (enum_name(type, number) && d->out->constants != CONSTANTS_RAW)
		snprintf(part.text, sizeof(part.text), "%.80s<<%d",
			 spell_constant(d, id, number).text, shift);
	else
		snprintf(part.text, sizeof(part.text), "%#llx<<%d /* %s */", number, shift,
			 type->names->unknown);
	return part;
}

void decode_futex_wake_op(struct decoder *d, struct value value)
{
	static const char *const shift_flag[] = {
		[CONSTANTS_NAMED] = "FUTEX_OP_OPARG_SHIFT<<28|",
		[CONSTANTS_RAW] = "0x8<<28|",
		[CONSTANTS_BOTH] = "0x8 /* FUTEX_OP_OPARG_SHIFT */<<28|",
	};
	u32 bits = value_number(value);
	u32 change = bits >> 28 & 7, comparison = bits >> 24 & 15;
	u32 operand = bits >> 12 & 0xfff, compared = bits & 0xfff;
	bool shifts = bits >> 28 & FUTEX_OP_OPARG_SHIFT;

	if (write_phrase(d->out, "%s%s|%#x<<12|%s|%#x", shifts ? shift_flag[d->out->constants] : "",
			 spell_part(d, TYPE_futex_wake_change, change, 28).text, operand,
			 spell_part(d, TYPE_futex_wake_comparison, comparison, 24).text, compared))
		return;

	write_begin(d->out, GROUP_STRUCT);
	write_member(d, "op", TYPE_futex_wake_change, change);
	write_member(d, "oparg", TYPE_x64, operand);
	write_member(d, "oparg_shift", TYPE_u64, shifts);
	write_member(d, "cmp", TYPE_futex_wake_comparison, comparison);
	write_member(d, "cmparg", TYPE_x64, compared);
	write_end(d->out);
}
