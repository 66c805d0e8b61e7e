/*
 * Go's runtime needs its functions' names, lines, inlined calls and frame sizes, so stripping
 * leaves them in place, in the "pclntab". This reads that table as Go 1.13 and later write it.
 * It is found on first use. A binary that is not Go's costs one look at its headers.
 */
#pragma once

#include "symbol/cursor.h"
#include "symbol/elf/binary.h"

/* Whether it has Go code, even if its table cannot be read. */
bool binary_is_go(struct binary *binary);

/* Why the table of a Go binary cannot be read, as "its table of Go functions is ..."; or NULL. */
const char *go_table_problem(struct binary *binary);

struct go_function {
	struct binary *binary;
	const char *name; /* as Go's tracebacks have it */
	uint64_t start;
	uint64_t end;
	/* Of the arguments and results on the stack, with the room for those in registers; or -1.
	 */
	int32_t argument_size;
	int32_t first_line; /* 0 before Go 1.20 */
	uint32_t unit;	    /* the same for the functions that were compiled together */
	bool is_foreign;    /* C that Go's linker has linked; only its name and start are known */
	bool is_assembly;
	bool is_generated;	/* by the compiler, without a source */
	bool is_wrapper;	/* it only passes its call on */
	bool may_switch_stacks; /* it may set the stack pointer to anything */
	bool has_argument_map;
	bool is_from_old_assembler; /* which gave the runtime's functions no such map */
	bool has_register_abi;	    /* its compiler passes arguments in registers */

	struct cursor frame_sizes, files, lines, inlined_calls, preemption; /* for go_values_of() */
	uint64_t inline_tree;
};

/* They are numbered by address. The count is 0 without a readable table. */
size_t go_function_count(struct binary *binary);
bool go_function_numbered(struct binary *binary, size_t number, struct go_function *function);

/* False for code that is not Go's or its assembler's. */
bool go_function_at(struct binary *binary, uint64_t address, struct go_function *function);

/* Walks the runs of a function's code over which some value is constant. */
struct go_values {
	uint64_t start;
	uint64_t end;
	int32_t value;

	struct cursor rest;
	uint64_t limit;
	uint8_t step;
};

struct go_values go_values_of(const struct go_function *function, struct cursor encoded);
bool go_values_next(struct go_values *values);

/* How far the stack pointer is below where it was at the entry. */
int32_t go_frame_size_at(const struct go_function *function, uint64_t address);

/* For a value of `files`. NULL if there is none. */
const char *go_file_name(const struct go_function *function, int32_t number);

struct go_inlined_call {
	const char *name;
	uint64_t call;	    /* an instruction that has the position of the call */
	int32_t first_line; /* 0 before Go 1.20 */
	bool is_wrapper;
};

/* For a value of `inlined_calls`. */
bool go_inlined_call(const struct go_function *function, int32_t number,
		     struct go_inlined_call *call);
