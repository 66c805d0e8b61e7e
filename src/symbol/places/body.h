/* All that is known of one subprogram: its instructions, its lines and what is inlined in it. */
#pragma once

#include "symbol/code/instructions.h"
#include "symbol/places/functions.h"
#include "symbol/places/site.h"

/* Takes a function_visitor's arguments. Fails for code that the linker has dropped. */
bool instance_make(struct instance *instance, struct binary *binary, Dwarf_Die *path, size_t depth);

/* A row of the line table. */
struct row {
	uint64_t address;
	struct source_position position;
	unsigned int view;
	bool is_statement; /* a debugger may stop here */
	bool ends_prologue;
};

struct body {
	struct binary *binary;
	struct code code;
	struct row *rows; /* the statements, by address */
	size_t row_count;
	struct row *other_rows;
	size_t other_row_count;
	struct row *instruction_rows; /* the one that describes each instruction */
	struct instance *instances;   /* the subprogram itself is the first */
	size_t instance_count;
	bool is_optimised;

	/*
	 * Optimising gcc writes a row for the start of each statement and inlined call, and for
	 * each copy of one, wherever their instructions went. Other rows describe an instruction.
	 */
	bool marks_statements;
};

bool body_open(struct body *body, struct binary *binary, Dwarf_Die *subprogram);
void body_close(struct body *body);

/*
 * gcc leaves some functions without marks: templates, and some that it inlines across units. This
 * swaps the rows for those that describe their instructions, in one file.
 */
void body_turn_to_unmarked(struct body *body, const char *file);

/* Fails for a row without a line. */
bool row_read(struct row *row, Dwarf_Lines *lines, size_t index);
bool same_position(const struct source_position *a, const struct source_position *b);

/* The function, inlined or not, whose source has the row's line. */
const struct instance *body_owner(const struct body *body, const struct row *row);

/* A site that sees the variables of one function, whichever the instruction belongs to. */
struct site site_in(struct binary *binary, const struct instance *instance, uint64_t address);
