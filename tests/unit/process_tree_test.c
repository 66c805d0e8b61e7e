/* However a random family is folded, each thread and each nanosecond is in exactly one line. */
#include "analysis/process_tree.h"
#include "check.h"

static u64 add_thread(struct threads *threads, u32 tid, u32 pid, u32 parent_pid,
		      struct thread *thread)
{
	u64 lifetime = 1 + random_below(1000);

	*thread = (struct thread){ .pid = pid, .tid = tid, .serial = tid };
	thread->comm[0] = (char)('a' + random_below(3));
	thread->schedule = (struct schedule){ RUN_RUNNING };
	threads_begin(threads, &(struct event){ EVENT_ATTACH, .thread = thread,
						.attach.parent_pid = parent_pid });
	thread->schedule.times.in[RUN_RUNNING] = lifetime;
	return lifetime;
}

static void check_tree(const struct threads *threads, size_t limit, u32 count, u64 total)
{
	struct tree tree = tree_of(threads, limit, true);

	CHECK(tree.count <= limit + 1);
	CHECK(limit < count || threads->unlisted_count || tree.count == count);
	for (size_t i = 0; i < tree.count; i++) {
		CHECK(tree.lines[i]->depth <= (i ? tree.lines[i - 1]->depth + 1 : 0));
		CHECK(tree.lines[i]->first || i == tree.count - 1);
		count -= tree.lines[i]->count;
		total -= time_use_total(&tree.lines[i]->use);
	}
	CHECK(!count && !total);
	tree_free(&tree);
}

/* In a chain, each process is the child of the last. */
static void check_family(u32 count, bool chain)
{
	struct thread *family = calloc(count + 1, sizeof(*family));
	struct threads threads = { 0 };
	u64 total = 0;

	for (u32 tid = 1; tid <= count; tid++) {
		u32 relative = family[chain ? tid - 1 : random_below(tid)].pid;
		bool is_thread = !chain && relative && !random_below(3);

		total += add_thread(&threads, tid, is_thread ? relative : tid, relative,
				    &family[tid]);
	}
	for (u32 tid = count; tid; tid--)
		threads_end(&threads, &(struct event){ EVENT_EXIT, .thread = &family[tid] });
	threads_complete(&threads);
	check_tree(&threads, 1 + random_below(20), count, total);
	check_tree(&threads, UINT32_MAX, count, total);
	threads_free(&threads);
	free(family);
}

int main(void)
{
	for (u32 count = 0; count < 200; count++)
		check_family(count, false);
	check_family(LISTED_THREAD_LIMIT + 10, true);
	return 0;
}
