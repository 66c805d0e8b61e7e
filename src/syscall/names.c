/* The names of numbers: enums, flags, and x32's calls. */
#include "base/memory.h"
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

const char *x32_own_name(u32 number)
{
	/* The x86-64 numbers of rt_sigaction, rt_sigreturn, ioctl, ..., pwritev2. */
	static const u16 twins[] = { 13,  15,  16,  19,	 20,  45,  46,	47,  59,  101, 127, 128,
				     129, 131, 222, 244, 246, 247, 273, 274, 278, 279, 295, 296,
				     297, 299, 307, 310, 311, 54,  55,	206, 209, 322, 327, 328 };
	u32 index = number - (X32_CALL_BIT + SYSCALL_SLOTS);

	return index < ARRAY_SIZE(twins) ? abi_descriptions[ABI_X86_64].calls[twins[index]].name
					 : NULL;
}
