/* Nothing here recurses, as a chain of forks can be as long as it likes. */
#include "output/summary/tree.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

struct member {
	const struct thread_row *row;
	struct member *first_child;
	struct member *next_sibling;
	u64 running; /* with all below it */
	u64 longest; /* lifetime, among those */
	bool shown;
};

/* A line that may be shown. Its members, and its children, lie side by side in their arrays. */
struct tree_group {
	size_t first_member;
	size_t member_count;
	size_t first_child;
	size_t child_count;
	u64 running;
	u64 longest;
	u32 first_index;
	u32 depth;
	bool is_process;
	bool shown;
};

struct folding {
	size_t count;
	bool folds;
	struct member *members; /* by the rows' indexes, and then the root */
	struct member **grouped;
	size_t grouped_count;
	struct tree_group *groups; /* the first is the root's */
	size_t group_count;
};

static struct member *parent_of(const struct folding *folding, const struct thread_row *row)
{
	return &folding->members[row->parent ? row->parent->index : folding->count];
}

static void link_members(struct folding *folding, const struct threads *threads)
{
	struct member **order = folding->grouped;
	size_t reached = 0;

	for (size_t i = folding->count; i--;) {
		const struct thread_row *row = threads->rows[i];
		struct member *member = &folding->members[i], *parent = parent_of(folding, row);

		member->row = row;
		member->running = row->use.times.in[RUN_RUNNING];
		member->longest = row->lifetime;
		member->next_sibling = parent->first_child;
		parent->first_child = member;
	}
	order[reached++] = &folding->members[folding->count];
	for (size_t i = 0; i < reached; i++) {
		for (struct member *child = order[i]->first_child; child;
		     child = child->next_sibling)
			order[reached++] = child;
	}
	while (--reached) {
		struct member *parent = parent_of(folding, order[reached]->row);

		parent->running += order[reached]->running;
		parent->longest = MAX(parent->longest, order[reached]->longest);
	}
}

static int compare_names(const struct thread_row *a, const struct thread_row *b)
{
	return a->is_process - b->is_process ?: strcmp(a->comm, b->comm);
}

static int by_name(const void *first, const void *second)
{
	const struct thread_row *a = (*(struct member *const *)first)->row;
	const struct thread_row *b = (*(struct member *const *)second)->row;

	return compare_names(a, b) ?: (int)(a->index - b->index);
}

static int by_appearance(const void *first, const void *second)
{
	const struct tree_group *a = first, *b = second;

	return a->is_process - b->is_process ?: (int)(a->first_index - b->first_index);
}

static void group_members(struct folding *folding, size_t first, u32 depth)
{
	struct member **grouped = folding->grouped;

	qsort(grouped + first, folding->grouped_count - first, sizeof(struct member *), by_name);
	for (size_t i = first; i < folding->grouped_count; i++) {
		const struct thread_row *row = grouped[i]->row;

		if (i == first || !folding->folds || compare_names(grouped[i - 1]->row, row))
			folding->groups[folding->group_count++] =
				(struct tree_group){ i, .first_index = row->index, .depth = depth,
						     .is_process = row->is_process };

		struct tree_group *group = &folding->groups[folding->group_count - 1];

		group->member_count++;
		group->running += grouped[i]->running;
		group->longest = MAX(group->longest, grouped[i]->longest);
	}
}

/* Makes its children into groups. */
static void show(struct folding *folding, struct tree_group *group)
{
	size_t first = folding->grouped_count;

	group->shown = true;
	for (size_t i = 0; i < group->member_count; i++) {
		struct member *member = folding->grouped[group->first_member + i];

		member->shown = true;
		for (struct member *child = member->first_child; child; child = child->next_sibling)
			folding->grouped[folding->grouped_count++] = child;
	}
	group->first_child = folding->group_count;
	group_members(folding, first, group->depth + 1);
	group->child_count = folding->group_count - group->first_child;
	qsort(folding->groups + group->first_child, group->child_count, sizeof(*group),
	      by_appearance);
}

/* One long sleep matters, but a pool of idle threads no more than one of them. */
static u64 weight_of(const struct tree_group *group)
{
	return group->running + group->longest;
}

static struct tree_group *heaviest_hidden(const struct folding *folding)
{
	struct tree_group *heaviest = NULL;

	for (struct tree_group *group = folding->groups;
	     group < folding->groups + folding->group_count; group++) {
		if (!group->shown && (!heaviest || weight_of(group) > weight_of(heaviest)))
			heaviest = group;
	}
	return heaviest;
}

static void choose_groups(struct folding *folding, size_t limit)
{
	folding->groups[folding->group_count++] = (struct tree_group){ .member_count = 1 };
	folding->grouped[folding->grouped_count++] = &folding->members[folding->count];
	for (size_t i = 0; i < folding->group_count && i <= limit; i++)
		show(folding, folding->folds ? heaviest_hidden(folding) : &folding->groups[i]);
}

static void add_to_line(struct tree_line *line, const struct thread_row *row)
{
	line->count++;
	line->failures += row->is_process && row->status;
	time_use_add(&line->use, &row->use);
}

static void add_lines(struct tree *tree, const struct folding *folding)
{
	const struct tree_group **pending =
		allocate(folding->group_count, sizeof(struct tree_group *));
	size_t pending_count = 0;

	pending[pending_count++] = folding->groups;
	while (pending_count) {
		const struct tree_group *group = pending[--pending_count];
		struct member **members = folding->grouped + group->first_member;

		for (size_t i = group->child_count; i--;)
			pending[pending_count++] = &folding->groups[group->first_child + i];
		if (!group->shown || !group->depth)
			continue;

		struct tree_line *line = &tree->lines[tree->count++];

		*line = (struct tree_line){ members[0]->row, .depth = group->depth - 1 };
		for (size_t i = 0; i < group->member_count; i++)
			add_to_line(line, members[i]->row);
	}
	free(pending);
}

static void add_rest(struct tree *tree, const struct folding *folding,
		     const struct threads *threads)
{
	struct tree_line *rest = &tree->lines[tree->count];

	rest->count = threads->unlisted_count;
	time_use_add(&rest->use, &threads->unlisted);
	for (size_t i = 0; i < folding->count; i++) {
		if (!folding->members[i].shown)
			add_to_line(rest, threads->rows[i]);
	}
	tree->count += rest->count > 0;
}

struct tree tree_of(const struct threads *threads, size_t limit, bool has_scheduling)
{
	size_t room = threads->count + 1;
	struct folding folding = { threads->count, threads->count > limit,
				   allocate(room, sizeof(struct member)),
				   allocate(room, sizeof(struct member *)),
				   .groups = allocate(room, sizeof(struct tree_group)) };
	struct tree tree = { allocate(room, sizeof(*tree.lines)) };

	link_members(&folding, threads);
	choose_groups(&folding, limit);
	add_lines(&tree, &folding);
	add_rest(&tree, &folding, threads);
	for (size_t i = 0; i < tree.count; i++)
		time_use_sort(&tree.lines[i].use, has_scheduling);
	free(folding.members);
	free(folding.grouped);
	free(folding.groups);
	return tree;
}

void tree_free(struct tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		time_use_free(&tree->lines[i].use);
	free(tree->lines);
}
