/* Where the parts of a binary's table are. For table.c. */
#pragma once

#include "symbol/cursor.h"
#include "symbol/elf/binary.h"

/* The first release of Go that wrote each format. */
enum go_format {
	GO_1_13,
	GO_1_16,
	GO_1_18,
	GO_1_20
};

#define GO_TABLE "its table of Go functions"
#define GO_TABLE_DAMAGED GO_TABLE " is damaged"

struct go_layout {
	enum go_format format;
	uint8_t word_size;
	uint8_t step; /* the unit of distances in code */
	size_t count;
	struct cursor names, units, files, values; /* the strings among them end in a NUL */
	struct cursor functions; /* pairs of a start and an offset from here, then the records */
	size_t index_offset;	 /* of the pairs, which before Go 1.16 come after the header */
	uint64_t functions_address;
	uint64_t module; /* the address of the runtime's moduledata */

	bool read_relocations;
	struct go_relocation *relocations; /* by address */
	size_t relocation_count;
};

bool go_left_its_mark(const struct binary *binary);

/* Returns what is wrong, or NULL. */
const char *go_layout_find(struct go_layout *layout, struct binary *binary);

/* The pointer that is at an address once the file is loaded, or 0. */
uint64_t go_pointer_at(struct go_layout *layout, struct binary *binary, uint64_t address);
