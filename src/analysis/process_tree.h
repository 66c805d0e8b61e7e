/* The processes and threads as the lines of a tree, folded to fit. */
#pragma once

#include "analysis/threads.h"
#include "base/name_table.h"

/* One thread; or all of one name, whose parents are in one line too. */
struct tree_line {
	struct named named;
	const struct thread_row *first; /* NULL in a last line, for all that did not fit */
	u64 count;
	u64 failures; /* processes that did not exit with 0 */
	u32 depth;
	struct time_use use;

	struct tree_line *parent;
	struct tree_line *first_child;
	struct tree_line *next_sibling;
	u64 running; /* with all below it */
	u64 longest; /* lifetime, among those */
	bool is_shown;
};

struct tree {
	struct tree_line **lines; /* those that are shown, from top to bottom */
	size_t count;
	struct name_table all;
};

/* Of more lines than `limit`, it keeps the branches that ran or lived longest. */
struct tree tree_of(const struct threads *threads, size_t limit, bool has_scheduling);
void tree_free(struct tree *tree);
