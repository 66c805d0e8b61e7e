/* The irregular arguments of keyctl. */
#include "syscall/decoders/shared.h"

/* Each byte of the array has its own flags. The parameter is where the array starts. */
void decode_key_capabilities(struct decoder *d, struct value value)
{
	u64 index = value.address - d->parameters[0];

	if (index < 2)
		value.type = type_of(d, index ? TYPE_key_capabilities_1 : TYPE_key_capabilities_0);
	decode_value(d, value);
}

/* A buffer whose length is in the struct that the parameter points to. */
void decode_key_data(struct decoder *d, struct value value)
{
	struct pieces *memory = d->memory;

	d->memory = &d->at_entry;

	bool has_length =
		value_in_memory(d, type_of(d, TYPE_key_public_sizes), d->parameters[0]).size;

	d->memory = memory;
	decode_pointer_when(d, value, has_length);
}
