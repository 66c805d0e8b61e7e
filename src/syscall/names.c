/* The names of numbers: enums and flags. */
#include "syscall/decoder.h"

const struct name *first_name_from(const struct names *names, u64 number)
{
	size_t low = 0, high = names->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (names->entries[middle].value < number)
			low = middle + 1;
		else
			high = middle;
	}
	return names->entries + low;
}

const char *enum_name(const struct type *type, u64 number)
{
	number = extend(number, type->size, type->options & TYPE_SIGNED);

	const struct name *found = first_name_from(type->names, number);

	return found < type->names->entries + type->names->count && found->value == number
		       ? found->name
		       : NULL;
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
