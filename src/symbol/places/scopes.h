/* What the debug information says about an address. */
#pragma once

#include "symbol/elf/binary.h"

/*
 * Innermost first: lexical blocks and inlined subroutines as they nest in the code, then the
 * subprogram that holds them, and last the unit. All are the concrete entries, which have the
 * locations; names and types may be behind DW_AT_abstract_origin.
 */
struct scopes {
	Dwarf_Die *entries; /* the caller frees it */
	size_t count;	    /* 0 without debug information */
};

struct scopes scopes_at(struct binary *binary, uint64_t address);

struct source_frame {
	const char *function; /* for demangle(): its linkage name if it has one; or NULL */
	const char *file;     /* or NULL */
	int line;	      /* or 0 */
};

/* Innermost first; the last is the function that really runs. Returns how many it has filled. */
size_t source_frames_at(struct binary *binary, uint64_t address, struct source_frame *frames,
			size_t capacity);

/* The subprogram whose code is at an address. */
bool subprogram_at(struct binary *binary, uint64_t address, Dwarf_Die *subprogram);

/*
 * Like scopes_at(), but within a function: path[0] is a subprogram, and the rest lead down to it.
 */
struct scopes scopes_within(const Dwarf_Die *path, size_t length, uint64_t address);
