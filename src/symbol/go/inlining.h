/* The source positions in a function, and the tree of the calls that are inlined in it. */
#pragma once

#include "base/arena.h"
#include "symbol/code/machine_code.h"
#include "symbol/go/table.h"

struct go_position {
	int32_t file; /* for go_file_name() */
	int32_t line;
};

/* Code with one position, in one call. */
struct go_row {
	struct code_range range;
	struct go_position position;
	int32_t call; /* or -1 */
};

/* The function itself, or an inlined call. */
struct go_scope {
	const char *name;
	bool is_wrapper;
	int32_t first_line; /* or 0 */
	struct go_position call;
	struct code_range *ranges; /* by address, with those of the calls in it */
	size_t range_count;
	struct go_scope *parent, *first_child, *last_child, *next;
	unsigned int depth;
};

struct go_body {
	struct go_row *rows; /* by address */
	size_t row_count;
	struct go_scope *scope;
	int32_t file;
};

struct go_body go_body_of(const struct go_function *function, struct arena *arena);
