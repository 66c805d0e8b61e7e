/* NUMA policies and sets of nodes. */
#include "syscall/decoders/shared.h"

/* A policy, and the options in the mask A. Bits beyond both make the policy a plain number. */
void decode_numa_mode(struct decoder *d, struct value value)
{
	u64 mode = value_number(value), policy = mode & ~d->parameters[0];
	const char *name = policy >> 32 ? NULL : enum_name(type_of(d, TYPE_numa_policy), policy);
	struct flags flags;

	flags_split(type_of(d, TYPE_numa_policy_options), mode, &flags);
	if (name) {
		for (unsigned int i = flags.count++; i; i--)
			flags.names[i] = flags.names[i - 1];
		flags.names[0] = name;
		flags.unnamed = 0;
	}
	write_flags(d->out, &flags);
}

/* A is maxnode. If that is not zero but gives no word to read, the mask is only an address. */
void decode_node_mask(struct decoder *d, struct value value)
{
	decode_pointer_when(d, value, !d->parameters[0] || evaluate(d, value.type->inner->length));
}

void decode_node_word(struct decoder *d, struct value value)
{
	if (!write_phrase(d->out, "%#0*llx", (int)(2 * value.size), value_number(value)))
		decode_value(d, value);
}
