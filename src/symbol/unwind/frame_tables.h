/* A binary's unwind tables for libdw, unless they are such that it must not see them. */
#pragma once

#include "symbol/elf/binary.h"

/* From .eh_frame, or else .debug_frame; or NULL. The caller frees it. */
Dwarf_Frame *frame_row_at(struct binary *binary, uint64_t address);

/* The frame address as a register and an offset. The register is NO_REGISTER if it is not. */
struct frame_rule {
	unsigned int base;
	int64_t offset;
	uint64_t end; /* of the code for which it holds; 0 if there is no rule */
};

struct frame_rule frame_rule_at(struct binary *binary, uint64_t address);
