/* Makes an ELF file of sections, as that is all that libdw reads. `class` is an ELFCLASS*. */
#pragma once

#include "symbol/elf/binary_state.h"

struct section_view {
	const char *name;
	const void *bytes;
	size_t size;
};

/* The bytes are not copied, and must outlive the file. */
bool elf_file_around(struct elf_file *file, int class, const struct section_view *sections,
		     size_t count);

/* Returns a memfd, or -1 with errno. A section whose `bytes` are NULL is a hole. */
int elf_memfd_with(int class, const struct section_view *sections, size_t count);
