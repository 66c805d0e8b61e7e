/* Adds events up in a tree: a thread's name, its open spans, the frames, and the event's name. */
#pragma once

#include "base/name_table.h"
#include "event/event.h"
#include "event/trace_info.h"

/* The figures are its own, without those of the nodes below it. */
struct flame_node {
	struct named named;		 /* the parent's index, and then the name */
	const struct flame_node *parent; /* NULL for a thread's name */
	bool is_span;
	u64 count;
	u64 time;
	u64 amount; /* for the caller to add up */
};

struct flame {
	const struct trace_info *info;
	struct name_table nodes; /* parents come first */
	struct hash_map stacks;	 /* the innermost node, by the node above and the id */
	struct hash_map threads;
	size_t message_count;
	struct buffer key;
};

void flame_init(struct flame *flame, const struct trace_info *info);
void flame_free(struct flame *flame);

/* Returns the node that the event counts for, if there is one. */
struct flame_node *flame_take(struct flame *flame, const struct event *event);

/* Any bytes but NUL. */
static inline const char *flame_name(const struct flame_node *node)
{
	return node->named.name + sizeof(u32);
}
