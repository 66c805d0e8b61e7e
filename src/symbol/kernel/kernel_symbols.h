/* The kernel's symbols, as /proc/kallsyms lists them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct kernel_symbol {
	uint64_t address;
	uint64_t end; /* where the next one starts */
	const char *name;
	const char *module; /* such as "[ext4]", or NULL */
	char type;	    /* as nm gives it */
};

struct kernel_symbols;

/* It is empty if the file cannot be read, or hides the addresses. */
struct kernel_symbols *kernel_symbols_read(const char *path);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* These return NULL if there is none. */
const struct kernel_symbol *kernel_symbols_at(const struct kernel_symbols *symbols,
					      uint64_t address);
const struct kernel_symbol *kernel_symbols_named(const struct kernel_symbols *symbols,
						 const char *name);

/* By address. */
const struct kernel_symbol *kernel_symbols_all(const struct kernel_symbols *symbols, size_t *count);
