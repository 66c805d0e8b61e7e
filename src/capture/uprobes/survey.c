/* Looks at what arming has done to a process, and tells the user where it has come to nothing. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/uprobes/restore.h"
#include "capture/uprobes/uprobes_state.h"
#include "capture/uprobes/writable_code.h"

#define READER_PATIENCE (60 * NS_PER_MS)
#define READER_POLL_US 500

static const char *const obstructions[] = {
	[OBSTRUCTED_MOVED] =
		"runs a copy of that code, no longer mapped from the file; turn off what moves it, such as huge pages for text",
	[OBSTRUCTED_SHARED] = "has mapped it shared, where the kernel puts no breakpoint",
	[OBSTRUCTED_WRITABLE] = "has mapped it writable, where the kernel puts no breakpoint",
	[OBSTRUCTED_LEADER_EXITED] = "loaded it after its first thread had ended; trace with -f",
	[OBSTRUCTED_COPIED_UP] =
		"runs the file in a lower layer of an overlay, which has since copied it up; restart the process, or trace it from outside its container",
	[OBSTRUCTED_WAS_DATA] = "mapped it as data or writable before it made it executable",
};

void report_obstruction(struct uprobes *uprobes, struct probed_file *file, pid_t pid,
			enum obstruction obstruction)
{
	char *text = format_string("the probes in %s cannot fire in process %d, which %s",
				   file->path, pid, obstructions[obstruction]);

	if (!(file->reported >> obstruction & 1))
		uprobes->finder->warn(text);
	if (!(file->reported >> obstruction & 1) || file->reported_for != pid)
		uprobes_note_miss(uprobes, "%s", text);
	file->reported |= 1U << obstruction;
	file->reported_for = pid;
	free(text);
}

static void report_harm(struct uprobes *uprobes, pid_t pid, const char *reason)
{
	if (uprobes->has_harmed)
		return;
	error_set(&uprobes->first_harm,
		  "process %d may have seen breakpoints in a copy of probed code: %s", pid, reason);
	__atomic_store_n(&uprobes->has_harmed, true, __ATOMIC_RELEASE);
	uprobes->finder->warn(uprobes->first_harm.message);
}

static void report_failure(struct uprobes *uprobes, pid_t pid, int fault)
{
	char *reason = format_string(
		"cannot write to /proc/%d/mem: %s; see proc_mem.force_override among the kernel's parameters",
		pid, strerror(fault));

	report_harm(uprobes, pid, reason);
	free(reason);
}

void take_guard_reports(struct uprobes *uprobes)
{
	for (struct guard_report report; guard_next_report(&uprobes->guard, &report);) {
		if (report.event == GUARD_FAILED)
			report_failure(uprobes, report.pid, report.fault);
		else if (report.event == GUARD_WAS_LATE)
			report_harm(uprobes, report.pid,
				    "spoor got no CPU in time to take them out");
		for (size_t i = 0; report.event == GUARD_TEXT_MOVED && i < uprobes->file_count;
		     i++) {
			if (uprobes->files[i]->number == report.file)
				report_obstruction(uprobes, uprobes->files[i], report.pid,
						   OBSTRUCTED_MOVED);
		}
	}
}

/* /proc shows an overlay's own numbers, or before Linux 6.8 those of the layer. */
static bool may_be_of(const struct image *image, const struct probed_file *file)
{
	u64 device = (u64)major(file->status.st_dev) << 20 | minor(file->status.st_dev);

	return (image->id.inode == file->status.st_ino || image->id.inode == file->id.inode) &&
	       (image->id.node == device || !strcmp(image->path, file->path));
}

bool process_maps_file(pid_t pid, const struct probed_file *file)
{
	struct process_images process = process_images_of(pid);
	bool found = false;

	for (const struct image *image = process.items; image < process.items + process.count;
	     image++)
		found |=
			image->id.inode == file->status.st_ino || image->id.inode == file->id.inode;
	process_images_free(&process);
	return found;
}

static bool has_sites_in(const struct uprobes *uprobes, const struct probed_file *file,
			 const struct image *image)
{
	return !file->is_retiring && file_with_site_in(uprobes->sites, file->id.node, image);
}

static enum obstruction obstruction_of(const struct image *image, const struct probed_file *file)
{
	if (image->is_moved)
		return OBSTRUCTED_MOVED;
	if (!image->is_private)
		return OBSTRUCTED_SHARED;
	if (image->is_writable)
		return OBSTRUCTED_WRITABLE;
	return file->is_on_overlay ? OBSTRUCTED_COPIED_UP : OBSTRUCTED_WAS_DATA;
}

/* A plain mapping lacks them only for the moment in which a new process is not yet armed. */
static void survey_code(struct uprobes *uprobes, const struct image *image, bool doubts_all)
{
	struct probed_file *lacking = NULL;

	for (size_t i = 0; i < uprobes->file_count; i++) {
		struct probed_file *file = uprobes->files[i];

		if (!may_be_of(image, file) || !has_sites_in(uprobes, file, image))
			continue;
		if (!image->is_moved && has_breakpoint_in(uprobes->sites, file->id.node, image))
			return;
		if (doubts_all || obstruction_of(image, file) != OBSTRUCTED_WAS_DATA)
			lacking = lacking ?: file;
	}
	if (lacking)
		report_obstruction(uprobes, lacking, image->pid, obstruction_of(image, lacking));
}

static bool is_data_with_sites(const struct uprobes *uprobes, const struct probed_file *file,
			       const struct image *image)
{
	return !image->is_executable && image->is_private && !image->is_writable &&
	       (image->id.inode == file->status.st_ino || image->id.inode == file->id.inode) &&
	       has_sites_in(uprobes, file, image);
}

static bool has_running_thread(const struct uprobes *uprobes, pid_t pid)
{
	char *folder = format_string("/proc/%d/task", pid);
	struct proc_status status;
	size_t count;
	pid_t *tids = proc_list(folder, &count);
	bool found = false;

	for (size_t i = 0; i < count && !found; i++)
		found = proc_status(tids[i], &status) &&
			(status.runnable || status.uninterruptible) &&
			!images_thread_is_held(uprobes->images, tids[i]);
	free(tids);
	free(folder);
	return found;
}

static bool maps_as_data(const struct uprobes *uprobes, pid_t pid, struct uprobe_set **sets,
			 size_t count)
{
	struct process_images process = process_images_of(pid);
	bool found = false;

	for (const struct image *image = process.items; image < process.items + process.count;
	     image++) {
		for (size_t i = 0; i < count; i++)
			found |= is_data_with_sites(uprobes, sets[i]->file, image);
	}
	process_images_free(&process);
	return found;
}

void await_data_readers(struct uprobes *uprobes, const pid_t *pids, size_t pid_count,
			struct uprobe_set **sets, size_t count)
{
	u64 end = 0;

	for (size_t i = 0; i < pid_count; i++) {
		while (maps_as_data(uprobes, pids[i], sets, count)) {
			images_control(uprobes->images)->has_data_mappings = true;
			end = end ?: clock_now() + READER_PATIENCE;
			if (clock_now() > end || !has_running_thread(uprobes, pids[i]))
				break;
			usleep(READER_POLL_US);
		}
	}
}

static void survey_data(struct uprobes *uprobes, const struct image *image)
{
	for (size_t i = 0; i < uprobes->file_count; i++) {
		const struct probed_file *file = uprobes->files[i];

		if (!is_data_with_sites(uprobes, file, image))
			continue;
		images_control(uprobes->images)->has_data_mappings = true;
		if (restore_data(uprobes->sites, file->id.node, image) == RESTORE_FAILED)
			report_failure(uprobes, image->pid, errno);
	}
}

static void guard_writable_code(struct uprobes *uprobes, pid_t pid,
				const struct process_images *process)
{
	for (size_t i = 0; i < process->count; i++) {
		if (!is_writable_code(&process->items[i]))
			continue;
		images_control(uprobes->images)->has_writable_code = true;
		return guard_watch(&uprobes->guard, pid);
	}
}

bool prepare_guard(struct uprobes *uprobes)
{
	size_t count;
	pid_t *pids = images_target_processes(uprobes->images, &count);

	for (size_t i = 0; i < count; i++) {
		struct process_images process = process_images_of(pids[i]);

		guard_writable_code(uprobes, pids[i], &process);
		process_images_free(&process);
	}
	free(pids);
	return guard_await(&uprobes->guard);
}

void survey_process(struct uprobes *uprobes, pid_t pid, enum survey depth)
{
	struct process_images process = process_images_of(pid);

	for (const struct image *image = process.items; image < process.items + process.count;
	     image++) {
		if (!*image->path)
			continue;
		if (image->is_executable && depth != SURVEY_DATA)
			survey_code(uprobes, image, depth == SURVEY_ALL_CODE);
		else
			survey_data(uprobes, image);
	}
	if (depth != SURVEY_DATA)
		guard_writable_code(uprobes, pid, &process);
	process_images_free(&process);
}

/* Arming a process may have put them back after the guard had been there. */
void restore_after_overwriting(struct uprobes *uprobes, const struct probed_file *file)
{
	size_t count;
	pid_t *pids = images_target_processes(uprobes->images, &count);

	for (size_t i = 0; i < count; i++) {
		struct process_images process = process_images_of(pids[i]);

		for (const struct image *image = process.items;
		     image < process.items + process.count; image++) {
			if (may_be_of(image, file) && image->is_private && !image->is_writable &&
			    !image->is_moved &&
			    restore_overwritten(uprobes->sites, file->id.node, image,
						file->identifier) == RESTORE_FAILED)
				report_failure(uprobes, image->pid, errno);
		}
		process_images_free(&process);
	}
	free(pids);
}

void survey_targets(struct uprobes *uprobes)
{
	if (!uprobes->due_survey)
		return;

	size_t count;
	pid_t *pids = images_target_processes(uprobes->images, &count);

	for (size_t i = 0; i < count; i++)
		survey_process(uprobes, pids[i], uprobes->due_survey);
	uprobes->due_survey = SURVEY_NOTHING;
	free(pids);
}
