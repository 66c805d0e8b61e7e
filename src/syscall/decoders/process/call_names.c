/* Values that name a system call. */
#include <linux/audit.h>
#include <stdio.h>

#include "syscall/decoder.h"

#define X32_CALL_BIT 0x40000000

static const char *call_name(enum abi abi, u64 number)
{
	return number < CALL_SLOTS ? abi_descriptions[abi].calls[number].name : NULL;
}

/* The parameter is the audit_arch. Only the program's own ABI has __NR_ constants for it. */
void decode_audit_call(struct decoder *d, struct value value)
{
	u64 number = value_number(value), arch = d->parameters[0];
	enum abi abi = arch == AUDIT_ARCH_I386 ? ABI_I386 : ABI_X86_64;
	bool is_x32 = abi == ABI_X86_64 && number & X32_CALL_BIT;
	const char *name = call_name(abi, is_x32 ? number & ~X32_CALL_BIT : number);
	char constant[64];

	if (!name || (arch != AUDIT_ARCH_I386 && arch != AUDIT_ARCH_X86_64))
		return write_number(d->out, number, NUMBER_UNSIGNED);
	if (!is_x32 && d->abi == &abi_descriptions[abi]) {
		snprintf(constant, sizeof(constant), "__NR_%s", name);
		return write_constant(d->out,
				      (struct constant){ number, NUMBER_UNSIGNED, constant });
	}
	write_number(d->out, number, NUMBER_UNSIGNED);
	if (d->out->constants != CONSTANTS_RAW)
		write_comment(d->out, "%s", name);
}

void decode_resumed_call(struct decoder *d, struct value value)
{
	const char *name = d->call->interrupted ?: "system call";

	if (!write_phrase(d->out, "<... resuming interrupted %s ...>", name))
		write_word(d->out, name);
}
