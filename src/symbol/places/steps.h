/*
 * One copy of a function, reduced to the steps that show how it goes through its source. These are
 * the statements if the compiler has marked them. Else they are the instructions that cannot be
 * moved to where they would run more or less often: calls, branches and stores.
 */
#pragma once

#include "symbol/places/body.h"

#define LINE_OUTSIDE 0 /* of a step that belongs to the caller */
#define LINE_UNKNOWN (-1)

struct step {
	struct flow_node *node;
	const struct row *mark; /* or NULL */
	int line;
	int column;
	bool before_label; /* the address is jumped to, but only who falls through has run this */
};

struct steps {
	struct body *body;
	const struct instance *instance;
	const char *file;
	bool are_marks;
	int *lines;	    /* of each node's instruction; inlined code has the line of its call */
	struct step *items; /* by address */
	size_t count;
	size_t *firsts;	  /* for each node, and one more, where its items start */
	unsigned *visits; /* for each node, the last search that passed it */
	unsigned search;
};

struct steps steps_of(struct body *body, const struct instance *instance, const char *file);
void steps_free(struct steps *steps);

#define FOR_EACH_STEP(each, steps)                                                            \
	for (struct step * (each) = (steps)->items; (each) < (steps)->items + (steps)->count; \
	     (each)++)

static inline int steps_line_at(const struct steps *steps, const struct flow_node *node)
{
	return steps->lines[node - steps->body->flow.nodes];
}

/* The line's indentation if statements are marked; else just the least column of its code. */
int column_of(const struct steps *steps, int line);

/* The least line of a step after the function's opening; or 0. */
int first_line_of(const struct steps *steps);

/* One way in which the code can go from a step to the next. */
struct move {
	const struct step *from;
	const struct step *to;
	bool goes_back; /* round a loop */
};

struct moves {
	struct move *items; /* the caller frees them */
	size_t count;
};

#define FOR_EACH_MOVE(each, moves)                                                                 \
	for (const struct move *(each) = (moves)->items; (each) < (moves)->items + (moves)->count; \
	     (each)++)

/* Adds those that lead to a step; or, if it is none of the items, to the start of its node. */
void add_moves_to(struct moves *moves, struct steps *steps, const struct step *to);

/* With those by which the function is entered and left, whose other end is LINE_OUTSIDE. */
struct moves all_moves(struct steps *steps);
