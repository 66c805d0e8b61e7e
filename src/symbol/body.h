/* All that is known of one subprogram: its instructions, its lines and what is inlined in it. */
#pragma once

#include "symbol/functions.h"
#include "symbol/instructions.h"
#include "symbol/site.h"

/* A row of the line table at which a debugger may stop. */
struct row {
	uint64_t address;
	struct source_position position;
	unsigned int view;
	bool ends_prologue;
};

struct body {
	struct binary *binary;
	struct code code;
	struct row *rows; /* by address */
	size_t row_count;
	struct instance *instances; /* the subprogram itself is the first */
	size_t instance_count;
	const char *producer;

	/*
	 * Optimising gcc writes a row for the start of each statement and inlined call, and for
	 * each copy of one, wherever their instructions went. Other rows describe an instruction.
	 */
	bool marks_statements;
};

bool body_open(struct body *body, struct binary *binary, Dwarf_Die *subprogram);
void body_close(struct body *body);

/* Fails for a row at which no debugger would stop. */
bool row_read(struct row *row, Dwarf_Lines *lines, size_t index);
bool same_position(const struct source_position *a, const struct source_position *b);

/* The function, inlined or not, whose source has the row's line. */
const struct instance *body_owner(const struct body *body, const struct row *row);

/* A site that sees the variables of one function, whichever the instruction belongs to. */
struct site site_in(struct binary *binary, const struct instance *instance, uint64_t address);
