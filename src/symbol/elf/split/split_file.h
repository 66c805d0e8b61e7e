/* Lists the units in a .dwp package, by its indexes, or in a .dwo file. */
#pragma once

#include <libelf.h>

#include "symbol/cursor.h"

enum split_part {
	PART_INFO,
	PART_TYPES, /* in place of PART_INFO, for a type unit of DWARF 4 */
	PART_ABBREV,
	PART_LINE,
	PART_LOC,
	PART_LOCLISTS,
	PART_RNGLISTS,
	PART_STR_OFFSETS,
	PART_STR, /* all units of a file share it */
	PART_COUNT
};

extern const char *const split_section_names[PART_COUNT];

/* What one unit has of each section. */
struct split_parts {
	u64 id; /* its skeleton's, or the type's signature; 0 in a .dwo's unit of DWARF 4 */
	struct cursor parts[PART_COUNT];
};

struct split_list {
	struct split_parts *items;
	size_t count;
};

/* Adds its type units, or the others. False if it is damaged. Nothing in it is compressed. */
bool split_file_list(Elf *elf, bool types, struct split_list *list);
