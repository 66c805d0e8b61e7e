/* Makes up the section headers of a file that has none, from what the dynamic loader uses. */
#pragma once

#include <libelf.h>

#include "base/buffer.h"

/*
 * Appends a table of section headers and their names, which will lie at `offset` in the file.
 * Returns how many there are. The second is that of the names.
 */
size_t describe_missing_sections(struct buffer *table, Elf *elf, uint64_t offset);

/* In the form of that ELFCLASS*. */
void add_section_header(struct buffer *table, int class, Elf64_Shdr wide);
