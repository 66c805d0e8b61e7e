/* Gathers the probes of a file into a set, and arms the sets in the targets. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/uprobes/uprobes_state.h"

/* A fork that was under way while sets were armed may have inherited only some of them. */
#define SETTLING_TIME (500 * NS_PER_MS)

bool is_settling(const struct uprobes *uprobes)
{
	return uprobes->follows_children && !uprobes->uses_links && uprobes->armed_at &&
	       clock_now() - uprobes->armed_at < SETTLING_TIME;
}

void choose_notices(struct uprobes *uprobes)
{
	u32 wanted = is_settling(uprobes) ? 1U << NOTICE_CHILD : 0;

	if (uprobes->arming->watches_children)
		wanted = 1U << NOTICE_CHILD | 1U << NOTICE_UNFOLLOWED_CHILD;
	images_choose_notices(uprobes->images, wanted, (u32)uprobes->uses_links << NOTICE_CHILD);
}

static struct uprobe_set *unarmed_set(const struct probed_file *file)
{
	struct uprobe_set *last = file->set_count ? file->sets[file->set_count - 1] : NULL;

	return last && !last->is_armed ? last : NULL;
}

void uprobes_add(struct uprobes *uprobes, struct probed_file *file, const struct uprobe *probe)
{
	struct uprobe_set *set = unarmed_set(file);

	if (!set) {
		set = allocate(1, sizeof(*set));
		set->file = file;
		APPEND(file->sets, file->set_count, set);
	}
	APPEND(set->items, set->count, *probe);
}

/* At one instruction, an entry comes before a return; equals come as they were added. */
static int last_to_fire_first(const void *left, const void *right)
{
	const struct uprobe *a = *(struct uprobe *const *)left, *b = *(struct uprobe *const *)right;
	int returns = (b->cookie.kind == UPROBE_RETURN) - (a->cookie.kind == UPROBE_RETURN);

	return returns ?: (b->order > a->order) - (b->order < a->order) ?: (b > a) - (b < a);
}

static void order_for_firing(struct uprobe_set *set)
{
	SCOPED_MEMORY struct uprobe *added = set->items;
	SCOPED_MEMORY struct uprobe **ordered = allocate(set->count, sizeof(struct uprobe *));

	for (size_t i = 0; i < set->count; i++)
		ordered[i] = &added[i];
	qsort(ordered, set->count, sizeof(struct uprobe *), last_to_fire_first);
	set->items = allocate(set->count, sizeof(*added));
	for (size_t i = 0; i < set->count; i++)
		set->items[i] = *ordered[i];
}

/* The kernel wants all probes on one instruction to name the same semaphore. */
static void share_semaphores(struct uprobe_set *set, const struct uprobe_set *other)
{
	for (const struct uprobe *probe = other->items; probe < other->items + other->count;
	     probe++) {
		for (size_t i = 0; probe->semaphore && i < set->count; i++) {
			if (set->items[i].offset == probe->offset)
				set->items[i].semaphore = probe->semaphore;
		}
	}
}

/* A second pass takes the threads that began meanwhile, from those that were not armed yet. */
static bool arm_in_targets(struct uprobes *uprobes, const struct uprobe_set *set,
			   struct error *error)
{
	struct uprobe_arming *arming = uprobes->arming;
	struct hash_map done = { 0 };
	bool ok = true;

	if (uprobes->targets->scope == SCOPE_ALL)
		return arming->arm(arming, set, &(pid_t){ EVERY_PROCESS }, 1, error);
	for (int pass = 0; ok && pass < 2; pass++) {
		struct thread_list unarmed = { 0 };

		FOR_EACH_ID (tid, uprobes->targets->list_threads(uprobes->targets)) {
			if (!hash_map_find(&done, tid))
				APPEND(unarmed.tids, unarmed.count, tid);
			hash_map_put(&done, tid, uprobes);
		}
		ok = arming->arm(arming, set, unarmed.tids, unarmed.count, error);
		thread_list_free(&unarmed);
	}
	hash_map_free(&done);
	return ok;
}

static bool arm_set(struct uprobes *uprobes, struct uprobe_set *set, struct error *error)
{
	if (set->count > FEW_SITES)
		images_lower_priority(uprobes->images);
	set->is_armed = true;
	order_for_firing(set);
	for (size_t i = 0; i < set->file->set_count; i++)
		share_semaphores(set, set->file->sets[i]);
	uprobes->armed_at = clock_now();
	choose_notices(uprobes);

	bool ok = arm_in_targets(uprobes, set, error);

	uprobes->armed_at = clock_now();
	set->file->armed_at = set->file->armed_at ?: uprobes->armed_at;
	uprobes->due_check = MAX(uprobes->due_check, CHECK_ODD_CODE);
	return ok;
}

/* By number, as waiting for old probes to go takes files out of the list. */
static struct probed_file *next_to_arm(const struct uprobes *uprobes, u32 previous)
{
	for (size_t i = 0; i < uprobes->file_count; i++) {
		struct probed_file *file = uprobes->files[i];

		if (file->number > previous && unarmed_set(file) && !file->is_retiring)
			return file;
	}
	return NULL;
}

/*
 * The kernel will put the breakpoints into mappings as data too. So those that are made from now on
 * wait for the watcher, and those that are being read get a moment to end.
 */
bool arm_new_sets(struct uprobes *uprobes, struct error *error)
{
	struct image_control *control = images_control(uprobes->images);
	SCOPED_MEMORY struct probed_file **files = NULL;
	size_t count = 0;
	u64 deadline = 0;
	bool ok = true;

	for (struct probed_file *file = NULL;
	     (file = next_to_arm(uprobes, file ? file->number : 0));) {
		if (await_old_probes(uprobes, file))
			APPEND(files, count, file);
	}
	if (!count)
		return true;
	__atomic_store_n(&control->is_arming, true, __ATOMIC_SEQ_CST);
	for (size_t i = 0; i < count; i++) {
		if (!announce_set(uprobes, unarmed_set(files[i]), error)) {
			unarmed_set(files[i])->is_armed = true;
			ok = false;
		}
	}
	FOR_EACH_ID (pid, target_processes(uprobes->targets))
		await_data_readers(uprobes, pid, files, count, &deadline);
	for (size_t i = 0; i < count; i++)
		ok &= !unarmed_set(files[i]) || arm_set(uprobes, unarmed_set(files[i]), error);
	__atomic_store_n(&control->is_arming, false, __ATOMIC_SEQ_CST);
	if (control->has_data_mappings)
		check_all_mappings(uprobes);
	return ok;
}
