/* What ptrace says about a tracee: places in its struct user, and the call that it is in. */
#include <linux/audit.h>
#include <stdio.h>

#include "syscall/decoders/shared.h"

/* Named after the member that it lies in. The last name is the struct's size. */
void decode_user_offset(struct decoder *d, struct value value)
{
	enum type_id id = d->abi->long_size == 8 ? TYPE_ptrace_x86_64_user : TYPE_ptrace_i386_user;
	const struct names *members = type_of(d, id)->names;
	u64 offset = value_number(value);
	char name[64];

	if (!members->count || offset > members->entries[members->count - 1].value)
		return write_number(d->out, offset, NUMBER_HEX);

	const struct name *member = &members->entries[members->count - 1];

	while (member->value > offset)
		member--;
	if (!offset && d->out->constants != CONSTANTS_NAMED && write_phrase(d->out, "NULL")) {
		if (d->out->constants == CONSTANTS_BOTH)
			write_comment(d->out, "%s", member->name);
		return;
	}
	snprintf(name, sizeof(name), "%s+%llu", member->name, offset - member->value);
	write_constant(d->out, (struct constant){ offset, NUMBER_HEX,
						  offset == member->value ? member->name : name });
}

static const struct abi_description *abi_of_architecture(const struct decoder *d, u64 architecture)
{
	switch (architecture) {
	case AUDIT_ARCH_X86_64:
		return &abi_descriptions[ABI_X86_64];
	case AUDIT_ARCH_I386:
		return &abi_descriptions[ABI_I386];
	case AUDIT_ARCH_AARCH64:
		return d->abi == &abi_descriptions[ABI_ARM64] ? d->abi : NULL;
	default:
		return NULL;
	}
}

/*
 * The parameters are the call's architecture, and whether a delivered signal reports the program's
 * own call. Only the program's own architecture has __NR_ constants.
 */
void decode_traced_call(struct decoder *d, struct value value)
{
	u64 architecture = d->parameters[0], number = value_number(value);
	const struct abi_description *abi = abi_of_architecture(d, architecture);
	u64 slot = architecture == AUDIT_ARCH_X86_64 ? number & ~(u64)X32_CALL_BIT : number;
	const char *name = abi && slot < SYSCALL_SLOTS ? abi->calls[slot].name : NULL;
	bool is_own = abi == d->abi || (!d->call && d->parameters[1]);
	char constant[64];

	if (!name && architecture == AUDIT_ARCH_X86_64 && number == (u32)number)
		name = x32_own_name(number);
	if (name && is_own && slot == number) {
		snprintf(constant, sizeof(constant), "__NR_%s", name);
		return write_constant(d->out,
				      (struct constant){ number, NUMBER_UNSIGNED, constant });
	}
	write_number(d->out, number, NUMBER_UNSIGNED);
	if (name && d->out->constants != CONSTANTS_RAW)
		write_comment(d->out, "%s", name);
}

void decode_traced_error(struct decoder *d, struct value value)
{
	s64 result = (s64)value_number(value);

	if (result == (s32)result)
		decode_as(d, TYPE_negative_errno, result);
	else
		decode_value(d, value);
}
