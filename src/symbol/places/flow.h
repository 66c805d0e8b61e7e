/* The paths through one subprogram: its flow graph, its loops, and what runs equally often. */
#pragma once

#include "symbol/code/instructions.h"

/*
 * A `count` is that of an imaginary run which takes each path a random number of times. So two
 * sums of counts are equal only if they are in every run. Paths to a call that never returns have
 * none.
 */
struct flow_edge {
	struct flow_node *from;
	struct flow_node *to;
	struct flow_edge *next_out;
	struct flow_edge *next_in;
	uint64_t count;
	bool falls_through;
	bool goes_back; /* to the head of a loop */
};

struct flow_node {
	const struct instruction *instruction; /* NULL for the one that stands for unknown tables */
	struct flow_edge *out;
	struct flow_edge *in;
	struct flow_node *loop;	 /* the head of the innermost one, which may be itself; or NULL */
	struct flow_node *outer; /* for a head, that of the loop around it */
	uint64_t count;
	bool is_reached; /* from the entry; other code handles exceptions, or is padding */
	bool leaves;	 /* by a return or a tail call */
};

struct flow {
	struct flow_node *nodes; /* one for each instruction, then that of the tables */
	size_t count;
	struct flow_node *entry; /* NULL if there is no code */
	struct flow_edge *edges;
	size_t edge_count;
};

#define FOR_EACH_OUT(edge, node) \
	for (struct flow_edge * (edge) = (node)->out; (edge); (edge) = (edge)->next_out)
#define FOR_EACH_IN(edge, node) \
	for (struct flow_edge * (edge) = (node)->in; (edge); (edge) = (edge)->next_in)

struct flow flow_of(struct binary *binary, const struct code *code, uint64_t entry);
void flow_free(struct flow *flow);

bool loop_holds(const struct flow_node *head, const struct flow_node *node);

/* The neighbour with which a node always runs, as nothing branches or joins between; or NULL. */
struct flow_node *flow_before(const struct flow_node *node);
struct flow_node *flow_after(const struct flow_node *node);
