/* All that is known of one subprogram: its instructions, its lines and what is inlined in it. */
#pragma once

#include "symbol/places/flow.h"
#include "symbol/places/functions.h"
#include "symbol/places/site.h"

/* Takes a function_visitor's arguments. Fails for code that the linker has dropped. */
bool instance_make(struct instance *instance, struct binary *binary, Dwarf_Die *path, size_t depth);

/* gcc splits a function, and may then inline the second half as a call at its own name. */
bool is_rejoined_part(const struct instance *instance);

/* A row of the line table. */
struct row {
	uint64_t address;
	struct source_position position;
	unsigned int view;
	bool is_statement; /* a debugger may stop here */
	bool ends_prologue;
};

/* How an instance lies in the body. */
struct nesting {
	size_t caller; /* the index of the instance that it is inlined in */
	struct source_position call;
	struct code_range *ranges;
	size_t range_count;
	bool has_marks;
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
	struct nesting *nestings;     /* one for each */
	size_t instance_count;
	bool is_optimised;
	bool is_go;
	bool is_rewritten; /* by BOLT, which keeps neither marks nor the entries of inlined calls */

	/*
	 * Optimising gcc writes a row for the start of each statement and inlined call, and for
	 * each copy of one, wherever their instructions went. Other rows describe an instruction.
	 */
	bool marks_statements;

	/* From body_analyse(), for each instruction. */
	struct flow flow;
	const struct instance **innermost;
	uint8_t *effects;

	/* What has been asked so far. */
	const struct instance **owners; /* for each statement */
	const char *marked_file;
};

bool body_open(struct body *body, struct binary *binary, Dwarf_Die *subprogram);
void body_close(struct body *body);

/* Works out the flow of control, once. */
void body_analyse(struct body *body);
struct flow_node *body_node_at(const struct body *body, uint64_t address); /* or NULL */

/* Whether it is a call, a branch, or a store to other memory than the stack; or a return of Go's,
 * which are not shared. */
bool body_has_effect(struct body *body, const struct flow_node *node);

static inline bool instruction_decides(const struct instruction *instruction)
{
	return instruction->control == CONTROL_CALL || instruction->control == CONTROL_BRANCH ||
	       instruction->control == CONTROL_INDIRECT;
}

/* NULL for the subprogram. */
static inline const struct instance *body_caller(const struct body *body,
						 const struct instance *instance)
{
	return instance == body->instances
		       ? NULL
		       : &body->instances[body->nestings[instance - body->instances].caller];
}

/* gcc leaves some functions without marks: templates, and some that it inlines across units. */
bool body_has_marks(struct body *body, const struct instance *instance, const char *file);

/* Visits the lines of a file that can be probed here, many of them several times. */
void body_visit_lines(struct body *body, const char *file,
		      void (*visit)(void *context, const struct instance *owner, int line),
		      void *context);

/* Fails for a row without a line. */
bool row_read(struct row *row, Dwarf_Lines *lines, size_t index);
bool same_position(const struct source_position *a, const struct source_position *b);

/* The function, inlined or not, whose source has the line of one of `rows`. */
const struct instance *body_owner(struct body *body, const struct row *row);

void add_doubt(struct sites *sites, const struct instance *copy, enum doubt_kind kind,
	       int other_line);

/* A site that sees the variables of one function, whichever the instruction belongs to. */
struct site site_in(struct binary *binary, const struct instance *instance, uint64_t address);
