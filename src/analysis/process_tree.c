/* Nothing here recurses, as a chain of forks can be as long as it likes. */
#include "analysis/process_tree.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/heap.h"
#include "base/memory.h"

/* The first rows of the table. Among the others, a parent comes before its children. */
enum {
	ROOT,
	REST,
	FIRST_LINE
};

static struct tree_line *line_below(struct tree *tree, struct tree_line *parent,
				    const struct thread_row *row, bool folds)
{
	struct {
		u32 parent;
		u32 is_process;
		u32 thread;
		char comm[COMM_SIZE];
	} key = { parent->named.index, row->is_process, folds ? 0 : row->index };

	memcpy(key.comm, row->comm, strnlen(row->comm, COMM_SIZE));

	struct tree_line *line = name_table_row(&tree->all, &key, sizeof(key));

	line->parent = parent;
	line->depth = parent->parent ? parent->depth + 1 : 0;
	if (!line->first || row->index < line->first->index)
		line->first = row;
	return line;
}

static void add_to_line(struct tree_line *line, const struct thread_row *row)
{
	line->count++;
	line->failures += row->is_process && row->status;
	line->running += row->use.times.in[RUN_RUNNING];
	line->longest = MAX(line->longest, time_use_total(&row->use));
	time_use_add(&line->use, &row->use);
}

/* Reused pids can make a thread its own ancestor. It and all below it then count for the rest. */
static void assign_lines(struct tree *tree, const struct threads *threads, bool folds)
{
	struct tree_line **line_of = allocate(threads->count + 1, sizeof(void *));
	const struct thread_row **unplaced = allocate(threads->count + 1, sizeof(void *));
	struct tree_line *rest = tree->all.rows[REST];

	for (size_t i = 0; i < threads->count; i++) {
		const struct thread_row *row = threads->rows[i];
		size_t count = 0;

		for (; row && !line_of[row->index]; row = row->parent) {
			line_of[row->index] = rest;
			unplaced[count++] = row;
		}
		for (struct tree_line *line = row ? line_of[row->index] : tree->all.rows[ROOT];
		     count--;) {
			row = unplaced[count];
			if (line != rest)
				line = line_of[row->index] = line_below(tree, line, row, folds);
			add_to_line(line, row);
		}
	}
	free(line_of);
	free(unplaced);
}

/* Among siblings, threads come before processes, and each in the order of their appearance. */
static uint64_t position_of(const void *row)
{
	const struct thread_row *first = ((const struct tree_line *)row)->first;

	return first ? (u64)first->is_process << 32 | first->index : 0;
}

static void link_lines(struct tree *tree)
{
	void **last_first = name_table_ranked(&tree->all, position_of);

	for (size_t i = 0; i < tree->all.count; i++) {
		struct tree_line *line = last_first[i];

		if (line->parent) {
			line->next_sibling = line->parent->first_child;
			line->parent->first_child = line;
		}
	}
	for (size_t i = tree->all.count; i-- > FIRST_LINE;) {
		struct tree_line *line = tree->all.rows[i];

		line->parent->running += line->running;
		line->parent->longest = MAX(line->parent->longest, line->longest);
	}
	free(last_first);
}

/* One long sleep matters, but a pool of idle threads no more than one of them. */
static void choose_lines(struct tree_line *root, size_t limit)
{
	struct heap candidates = { 0 };
	u64 order = 0;

	heap_push(&candidates, (struct heap_entry){ .value = root });
	for (size_t i = 0; i <= limit && candidates.count; i++) {
		struct tree_line *line = candidates.entries->value;

		heap_pop(&candidates);
		line->is_shown = true;
		for (line = line->first_child; line; line = line->next_sibling)
			heap_push(&candidates,
				  (struct heap_entry){ UINT64_MAX - line->running - line->longest,
						       order++, line });
	}
	free(candidates.entries);
}

static struct tree_line *next_line(struct tree_line *line)
{
	if (line->first_child)
		return line->first_child;
	while (line && !line->next_sibling)
		line = line->parent;
	return line ? line->next_sibling : NULL;
}

struct tree tree_of(const struct threads *threads, size_t limit, bool has_scheduling)
{
	struct tree tree = { .all.row_size = sizeof(struct tree_line) };
	struct tree_line *root = name_table_row(&tree.all, "root", strlen("root"));
	struct tree_line *rest = name_table_row(&tree.all, "rest", strlen("rest"));

	rest->count = threads->unlisted_count;
	time_use_add(&rest->use, &threads->unlisted);
	assign_lines(&tree, threads, threads->count > limit);
	link_lines(&tree);
	choose_lines(root, limit);
	for (struct tree_line *line = root; (line = next_line(line));) {
		if (line->is_shown) {
			APPEND(tree.lines, tree.count, line);
			continue;
		}
		rest->count += line->count;
		rest->failures += line->failures;
		time_use_add(&rest->use, &line->use);
	}
	if (rest->count)
		APPEND(tree.lines, tree.count, rest);
	for (size_t i = 0; i < tree.count; i++)
		time_use_sort(&tree.lines[i]->use, has_scheduling);
	return tree;
}

static void release_line(void *row)
{
	time_use_free(&((struct tree_line *)row)->use);
}

void tree_free(struct tree *tree)
{
	name_table_free(&tree->all, release_line);
	free(tree->lines);
}
