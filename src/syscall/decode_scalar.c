/* Numbers, enums and flags. */
#include "syscall/decode_internal.h"

const char *enum_name(const struct type *type, u64 number)
{
	const struct name *entries = type->names->entries;
	size_t low = 0, high = type->names->count;

	number = extend(number, type->size, type->options & TYPE_SIGNED);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].value < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low < type->names->count && entries[low].value == number ? entries[low].name : NULL;
}

void flags_split(const struct type *type, u64 number, struct flags *flags)
{
	const struct names *names = type->names;
	u64 left = number, claimed = 0;

	flags->value = number;
	flags->unknown = names->unknown;
	flags->format = type->format;
	flags->count = 0;
	for (const struct name *name = names->entries;
	     name < names->entries + names->count && flags->count < FLAG_NAME_LIMIT; name++) {
		/* A name without bits stands for the absence of all. */
		if (name->mask ? (left & name->mask) == name->value && !(claimed & name->mask)
			       : !number && !flags->count) {
			flags->names[flags->count++] = name->name;
			left &= ~name->mask;
			claimed |= name->mask;
		}
	}
	flags->unnamed = left;
}

static void decode_enum(struct decoder *d, const struct type *type, u64 number)
{
	const char *name = enum_name(type, number);

	if (!name && type->inner)
		return decode_number(d, type->inner, number);
	if (type->format != NUMBER_SIGNED)
		number = extend(number, type->size, false);
	write_constant(d->out,
		       (struct constant){ number, type->format, name, type->names->unknown });
}

static void decode_flags(struct decoder *d, const struct type *type, u64 number)
{
	struct flags flags;

	flags_split(type, number, &flags);
	write_flags(d->out, &flags);
}

/* A part that is zero is left out, unless it is an enum's, or nothing else would be shown. */
static void decode_join(struct decoder *d, const struct type *type, u64 number)
{
	bool shown = false;

	write_begin(d->out, GROUP_OR);
	for (const struct member *part = type->members; part->kind != MEMBER_END; part++) {
		u64 bits = number & evaluate(d, part->expression);

		if (bits || part->type->kind == KIND_ENUM || (!number && !shown)) {
			decode_number(d, part->type, bits);
			shown = true;
		}
	}
	write_end(d->out);
}

static void decode_shifted(struct decoder *d, const struct type *type, u64 number)
{
	u64 shift = evaluate(d, type->length);
	u64 value = number >> (shift & 63);

	if (d->out->constants == CONSTANTS_NAMED)
		return write_wordf(d->out, "%llu<<%s", value, type->label);
	write_wordf(d->out, "%llu<<%llu", value, shift);
	if (d->out->constants == CONSTANTS_BOTH)
		write_comment(d->out, "%s", type->label);
}

void decode_scalar(struct decoder *d, const struct type *type, u64 number)
{
	switch (type->kind) {
	case KIND_NUMBER:
		return write_number(d->out, number, type->format);
	case KIND_ADDRESS:
		return write_address(d->out, number, ABSENT_BY_CHOICE);
	case KIND_DESCRIPTOR:
		return decode_descriptor(d, type, (int)number);
	case KIND_PID:
		return write_pid(d->out, (int)number);
	case KIND_ENUM:
		return decode_enum(d, type, number);
	case KIND_FLAGS:
		return decode_flags(d, type, number);
	case KIND_JOIN:
		return decode_join(d, type, number);
	case KIND_SHIFTED:
		return decode_shifted(d, type, number);
	case KIND_SWAPPED:
		return decode_number(d, type->inner,
				     __builtin_bswap64(number) >> (64 - 8 * type->size));
	default:
		return decode_pointer(d, type, number);
	}
}
