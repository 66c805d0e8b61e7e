/*
 * Has libdw read one split unit.
 *
 * Before 0.191 libdw knows no packages, and any version joins a split unit to its skeleton only if
 * it opens the file itself, by the name in the skeleton. So it is given a copy of the skeleton that
 * names a memfd, in which is a .dwo file with just that unit. A type unit needs no skeleton, and is
 * read where it lies.
 */
#pragma once

#include "symbol/elf/binary_state.h"
#include "symbol/elf/split/split_file.h"

struct split_reader {
	struct elf_file file;
	Dwarf *dwarf;
	void *skeleton;
	int refusal; /* the errno, if there was no room for the memfd */

	Dwarf_Die root;
	Dwarf_Die type; /* of a type unit */
	uint64_t id;
};

/* Without its skeleton, a unit has no addresses or lines. Close the reader even if this fails. */
bool split_reader_open(struct split_reader *reader, int class, const struct split_parts *unit);

/* Likewise. If `unit` is NULL or cannot be read, the root is a skeleton, which has the lines. */
bool split_reader_link(struct split_reader *reader, Dwarf_Die *skeleton,
		       const struct split_parts *unit);

void split_reader_close(struct split_reader *reader);
