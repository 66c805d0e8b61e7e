#include "arch/arch.h"

#include <fnmatch.h>

static const struct arch *const all[] = { &arch_x86_64, &arch_i386, &arch_arm64, NULL };

/* The first `arch` for which the condition holds, or NULL. */
#define FIND(condition)                                      \
	({                                                   \
		const struct arch *const *next = all, *arch; \
		while ((arch = *next++) && !(condition))     \
			continue;                            \
		arch;                                        \
	})

const struct arch *arch_native(void)
{
	return FIND(arch->abi == ABI_NATIVE);
}

const struct arch *arch_of_elf(unsigned int machine)
{
	return FIND(arch->elf_machine == machine);
}

const struct arch *arch_of_uname(const char *name)
{
	return FIND(!fnmatch(arch->uname, name, FNM_EXTMATCH));
}

const struct arch *arch_of_registers(const struct user_registers *registers)
{
	return FIND(arch->code_segment == registers->cs) ?: &arch_x86_64;
}
