/* Keeps the probes armed as the targets fork, exec and map code. It runs on the watcher. */
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/uprobes/restore.h"
#include "capture/uprobes/uprobes_state.h"

#define TIDY_PERIOD (50 * NS_PER_MS)

/* What happens while the first probes are armed is before the trace. */
static bool went_on(const struct uprobes *uprobes, const struct image_notice *notice)
{
	return notice->mapping.head.time > uprobes->begun_at &&
	       images_thread_went_on(uprobes->images);
}

/* Arming a process renews the breakpoints in its data, and with events in that of all. */
static void begin_arming(struct uprobes *uprobes, pid_t pid)
{
	struct image_control *control = images_control(uprobes->images);

	__atomic_store_n(&control->is_arming, true, __ATOMIC_SEQ_CST);
	if (control->has_data_mappings)
		await_data_readers(uprobes, pid, uprobes->files, uprobes->file_count, &(u64){ 0 });
}

static void end_arming(struct uprobes *uprobes, pid_t pid)
{
	struct image_control *control = images_control(uprobes->images);

	__atomic_store_n(&control->is_arming, false, __ATOMIC_SEQ_CST);
	if (!control->has_data_mappings)
		return;
	check_mappings(uprobes, pid, CHECK_DATA);
	if (!uprobes->uses_links)
		uprobes->due_check = MAX(uprobes->due_check, CHECK_DATA);
}

static void renew_process(struct uprobes *uprobes, pid_t pid)
{
	struct thread_list threads = proc_threads(pid);
	struct error error;

	begin_arming(uprobes, pid);
	FOR_EACH_ID (tid, threads) {
		if (!uprobes->arming->renew(uprobes->arming, tid, &error))
			uprobes_note_miss(uprobes, "%s", error.message);
	}
	end_arming(uprobes, pid);
}

/*
 * A process that forks before it has events of its own may swap inherited ones with its children,
 * and the first of them to end takes another's breakpoints along.
 */
static void check_relatives(struct uprobes *uprobes, const struct image_notice *fork)
{
	struct proc_status status;

	if (uprobes->miss_count || uprobes->arming->had_own(uprobes->arming, (pid_t)fork->subject,
							    fork->mapping.head.time))
		return;
	APPEND(uprobes->relatives, uprobes->relative_count, (pid_t)fork->subject);
	APPEND(uprobes->relatives, uprobes->relative_count, (pid_t)fork->mapping.head.pid);
	for (size_t i = 0; i < uprobes->relative_count && !uprobes->miss_count; i++) {
		if (!proc_status(uprobes->relatives[i], &status) || status.exiting)
			uprobes_note_miss(
				uprobes,
				"process %d ended before spoor had learnt of its relatives",
				uprobes->relatives[i]);
	}
}

static void answer_fork(struct uprobes *uprobes, const struct image_notice *notice)
{
	struct uprobe_arming *arming = uprobes->arming;
	pid_t child = (pid_t)notice->mapping.head.pid;
	bool needs_links = uprobes->uses_links && uprobes->follows_children;
	struct error error;

	if (is_settling(uprobes))
		renew_process(uprobes, child);
	if (needs_links)
		begin_arming(uprobes, child);
	if (arming->watches_children && !arming->note_child(arming, child, &error))
		uprobes_note_miss(uprobes, "%s", error.message);
	if (arming->watches_children && !uprobes->uses_links)
		check_relatives(uprobes, notice);
	if (!needs_links)
		return;
	end_arming(uprobes, child);
	if (went_on(uprobes, notice))
		uprobes_note_miss(
			uprobes, "process %d ran for a moment before its probes were armed", child);
	for (size_t i = 0; i < uprobes->file_count; i++) {
		struct probed_file *file = uprobes->files[i];

		if (probed_file_is_copied_up(file) && process_maps_file(child, file))
			report_obstruction(uprobes, file, child, OBSTRUCTED_COPIED_UP);
	}
}

static void arm(struct uprobes *uprobes)
{
	struct error error;

	if (!arm_new_sets(uprobes, &error))
		report_miss(uprobes, error.message);
}

static void note_late_arming(struct uprobes *uprobes, pid_t pid, const char *action)
{
	uprobes_note_miss(uprobes, "process %d ran on for a moment after it %s", pid, action);
}

/* The process has lost its probes, or never had any. */
static void answer_unarmed(struct uprobes *uprobes, const struct image_notice *notice,
			   const char *action)
{
	pid_t pid = (pid_t)notice->mapping.head.pid;

	/* Its old links must be gone first. */
	if (uprobes->uses_links)
		images_demand_pause(uprobes->images);
	renew_process(uprobes, pid);
	arm(uprobes);
	if (notice->kind == NOTICE_CGROUP_JOIN)
		check_mappings(uprobes, pid, CHECK_ODD_CODE);
	if (went_on(uprobes, notice))
		note_late_arming(uprobes, pid, action);
}

static bool probe_caller_in(struct uprobes *uprobes, const struct image *image,
			    const struct image_notice *notice)
{
	struct file_id id;
	SCOPED_FD int fd = image->is_private && !image->is_moved
				   ? image_open(image, images_identifier(uprobes->images), &id)
				   : -1;

	return fd >= 0 && uprobes->finder->caller_seen(
				  uprobes->finder, image, fd,
				  notice->subject - image->start + image->offset, notice->detail);
}

static void answer_caller(struct uprobes *uprobes, const struct image_notice *notice)
{
	pid_t pid = (pid_t)notice->mapping.head.pid;
	struct process_images process = process_images_of((pid_t)notice->mapping.head.tid);
	bool probed = !process.count;

	FOR_EACH_IMAGE (image, &process) {
		if (notice->subject >= image->start && notice->subject < image->end)
			probed = probe_caller_in(uprobes, image, notice);
	}
	process_images_free(&process);
	if (!probed)
		uprobes_note_miss(
			uprobes,
			"a function left by a tail call, and no probe can go where it returns to (%#llx in process %d)",
			notice->subject, pid);
	arm(uprobes);
	if (went_on(uprobes, notice) &&
	    (!process.count || uprobes->armed_at > notice->mapping.head.time))
		note_late_arming(uprobes, pid, "made a tail call");
}

/* Whether the file has the armed hook on the loader; or else, whether it has any other probe. */
static bool has_probe(const struct probed_file *file, bool is_loader)
{
	for (size_t i = 0; i < file->set_count; i++) {
		const struct uprobe_set *set = file->sets[i];

		for (size_t j = 0; (set->is_armed || !is_loader) && j < set->count; j++) {
			if ((set->items[j].cookie.kind == UPROBE_LOADER) == is_loader)
				return true;
		}
	}
	return false;
}

/* Not if the program has mapped the file by itself. */
static bool waits_in_loader(const struct uprobes *uprobes, const struct image_notice *notice)
{
	const struct record *mapping = &notice->mapping.head;

	for (size_t i = 0; i < uprobes->file_count; i++) {
		const struct probed_file *file = uprobes->files[i];

		if (has_probe(file, true) && file->armed_at < mapping->time &&
		    call_came_from((pid_t)mapping->tid, file, notice->mapped_by))
			return true;
	}
	return false;
}

static void check_new_mapping(struct uprobes *uprobes, struct probed_file *file,
			      const struct image_notice *notice)
{
	const struct mapping_record *mapping = &notice->mapping;
	struct image image = { .start = mapping->start, mapping->end, mapping->offset };
	pid_t pid = (pid_t)mapping->head.pid;
	u32 traits = notice->detail;

	if (!file_with_site_in(uprobes->sites, file->id.node, &image))
		return;
	if (traits & TRAIT_SHARED)
		report_obstruction(uprobes, file, pid, OBSTRUCTED_SHARED);
	else if (traits & TRAIT_PROTECTED)
		check_mappings(uprobes, pid, CHECK_ALL_CODE);
	else if (traits & TRAIT_WRITABLE)
		report_obstruction(uprobes, file, pid, OBSTRUCTED_WRITABLE);
	else if (traits & TRAIT_LEADER_EXITED && uprobes->uses_links &&
		 uprobes->targets->scope != SCOPE_ALL)
		report_obstruction(uprobes, file, pid, OBSTRUCTED_LEADER_EXITED);
}

static void answer_code(struct uprobes *uprobes, const struct image_notice *notice)
{
	const struct record *head = &notice->mapping.head;

	arm(uprobes);

	struct probed_file *file = find_probed_file(uprobes, &notice->mapping.file);

	if (!file || !has_probe(file, false) || head->time < uprobes->begun_at)
		return;
	check_new_mapping(uprobes, file, notice);
	if (file->armed_at && file->armed_at < head->time)
		return;
	if (!file->armed_at || went_on(uprobes, notice) ||
	    (!uprobes->kernel->settings.may_fault && !waits_in_loader(uprobes, notice))) {
		SCOPED_MEMORY char *action =
			format_string(head->flags & MAPPING_NEW_IMAGE ? "started a new program, %s"
								      : "loaded a library, %s",
				      file->path);

		note_late_arming(uprobes, (pid_t)head->pid, action);
	}
}

void answer_uprobe_notice(struct image_subscriber *subscriber, const struct image_notice *notice)
{
	struct uprobes *uprobes = container_of(subscriber, struct uprobes, subscriber);
	u32 disarming = uprobes->uses_links ? TRAIT_OTHER_THREAD : TRAIT_GAINS_RIGHTS;

	switch (notice->kind) {
	case NOTICE_CODE:
		answer_code(uprobes, notice);
		break;
	case NOTICE_EXEC:
		if (notice->detail & disarming && uprobes->targets->scope != SCOPE_ALL)
			answer_unarmed(uprobes, notice, "started a new program");
		break;
	case NOTICE_CGROUP_JOIN:
		answer_unarmed(uprobes, notice, "joined the cgroup");
		break;
	case NOTICE_DATA:
		check_mappings(uprobes, (pid_t)notice->mapping.head.pid, CHECK_DATA);
		break;
	case NOTICE_CALLER:
		answer_caller(uprobes, notice);
		break;
	default:
		answer_fork(uprobes, notice);
	}
}

void tidy_uprobes(struct image_subscriber *subscriber)
{
	struct uprobes *uprobes = container_of(subscriber, struct uprobes, subscriber);

	uprobes->relative_count = 0;
	take_guard_reports(uprobes);
	uprobes->arming->tidy(uprobes->arming);
	if (clock_now() - uprobes->tidied_at > TIDY_PERIOD) {
		uprobes->tidied_at = clock_now();
		retire_files(uprobes);
		arm(uprobes);
		choose_notices(uprobes);
	}
	check_all_mappings(uprobes);
}
