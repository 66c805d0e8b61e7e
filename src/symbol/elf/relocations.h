/* The relocations that the dynamic linker applies. */
#pragma once

#include "symbol/elf/binary.h"

struct relocation {
	uint64_t address;
	uint32_t type;
	int64_t addend;
	GElf_Sym symbol;  /* zeroed if it has none */
	const char *name; /* the symbol's, or "" */
};

typedef bool relocation_test(const struct relocation *relocation, const void *key);

bool find_relocation(const struct binary *binary, relocation_test *test, const void *key,
		     struct relocation *found);
