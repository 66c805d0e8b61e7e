/* Finds the mappings in which arming has put no breakpoints, or put them into data. */
#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/process/own_tasks.h"
#include "capture/process/proc.h"
#include "capture/progress.h"
#include "capture/uprobes/restore.h"
#include "capture/uprobes/uprobes_state.h"
#include "capture/uprobes/writable_code.h"

#define LONGEST_WAIT_FOR_READERS (60 * NS_PER_MS)
#define READER_POLL_US 500

static bool has_inode_of(const struct image *image, const struct probed_file *file)
{
	return image->id.inode == file->status.st_ino || image->id.inode == file->id.inode;
}

/* /proc shows an overlay's own numbers, or before Linux 6.8 those of the layer. */
static bool may_be_of(const struct image *image, const struct probed_file *file)
{
	u64 device = (u64)major(file->status.st_dev) << 20 | minor(file->status.st_dev);

	return has_inode_of(image, file) &&
	       (image->id.node == device || !strcmp(image->path, file->path));
}

bool process_maps_file(pid_t pid, const struct probed_file *file)
{
	FOR_EACH_IMAGE_OF (image, pid) {
		if (has_inode_of(image, file))
			return true;
	}
	return false;
}

bool call_came_from(pid_t pid, const struct probed_file *file, u64 address)
{
	FOR_EACH_IMAGE_OF (image, pid) {
		if (address >= image->start && address < image->end)
			return image->is_vdso ? process_maps_file(pid, file)
					      : has_inode_of(image, file);
	}
	return false;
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
static void check_code(struct uprobes *uprobes, const struct image *image, bool checks_all)
{
	struct probed_file *lacking = NULL;

	for (size_t i = 0; i < uprobes->file_count; i++) {
		struct probed_file *file = uprobes->files[i];

		if (!may_be_of(image, file) || !has_sites_in(uprobes, file, image))
			continue;
		if (!image->is_moved && has_breakpoint_in(uprobes->sites, file->id.node, image))
			return;
		if (checks_all || obstruction_of(image, file) != OBSTRUCTED_WAS_DATA)
			lacking = lacking ?: file;
	}
	if (lacking)
		report_obstruction(uprobes, lacking, image->pid, obstruction_of(image, lacking));
}

static bool is_data_with_sites(const struct uprobes *uprobes, const struct probed_file *file,
			       const struct image *image)
{
	return !image->is_executable && image->is_private && !image->is_writable &&
	       has_inode_of(image, file) && has_sites_in(uprobes, file, image);
}

static bool has_running_thread(const struct uprobes *uprobes, pid_t pid)
{
	FOR_EACH_ID (tid, proc_threads(pid)) {
		if (thread_is_queued(tid) && !images_thread_is_held(uprobes->images, tid))
			return true;
	}
	return false;
}

static bool maps_as_data(const struct uprobes *uprobes, pid_t pid, struct probed_file **files,
			 size_t count)
{
	bool found = false;

	FOR_EACH_IMAGE_OF (image, pid) {
		for (size_t i = 0; i < count; i++)
			found |= is_data_with_sites(uprobes, files[i], image);
	}
	return found;
}

void await_data_readers(struct uprobes *uprobes, pid_t pid, struct probed_file **files,
			size_t count, u64 *deadline)
{
	while (maps_as_data(uprobes, pid, files, count)) {
		images_control(uprobes->images)->has_data_mappings = true;
		*deadline = *deadline ?: clock_now() + LONGEST_WAIT_FOR_READERS;
		if (clock_now() > *deadline || !has_running_thread(uprobes, pid))
			break;
		usleep(READER_POLL_US);
	}
}

static void check_data(struct uprobes *uprobes, const struct image *image)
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
	FOR_EACH_IMAGE (image, process) {
		if (!is_writable_code(image))
			continue;
		images_control(uprobes->images)->has_writable_code = true;
		return guard_watch(&uprobes->guard, pid);
	}
}

bool prepare_guard(struct uprobes *uprobes, struct error *error)
{
	struct error warning;
	int refusal;

	FOR_EACH_ID (pid, target_processes(uprobes->targets)) {
		struct process_images process = process_images_of(pid);

		guard_writable_code(uprobes, pid, &process);
		process_images_free(&process);
	}
	if (!guard_await(&uprobes->guard, &refusal))
		return lacks_resources(error, "start a process");
	if (refusal) {
		error_set(
			&warning,
			"the kernel refuses a hook on " TRAP_TRACEPOINT
			" (%s), so a program that copies probed code into executable memory, as a JIT compiler may, can die of SIGTRAP",
			strerror(refusal));
		uprobes->finder->warn(warning.message);
	}
	return true;
}

void check_mappings(struct uprobes *uprobes, pid_t pid, enum check_depth depth)
{
	struct process_images process = process_images_of(pid);

	FOR_EACH_IMAGE (image, &process) {
		if (!*image->path)
			continue;
		if (image->is_executable && depth != CHECK_DATA)
			check_code(uprobes, image, depth == CHECK_ALL_CODE);
		else
			check_data(uprobes, image);
	}
	if (depth != CHECK_DATA)
		guard_writable_code(uprobes, pid, &process);
	process_images_free(&process);
}

/* Arming a process may have put them back after the guard had been there. */
void restore_after_overwriting(struct uprobes *uprobes, const struct probed_file *file)
{
	FOR_EACH_ID (pid, target_processes(uprobes->targets)) {
		FOR_EACH_IMAGE_OF (image, pid) {
			if (may_be_of(image, file) && image->is_private && !image->is_writable &&
			    !image->is_moved &&
			    restore_overwritten(uprobes->sites, file->id.node, image,
						file->identifier) == RESTORE_FAILED)
				report_failure(uprobes, image->pid, errno);
		}
	}
}

void check_all_mappings(struct uprobes *uprobes)
{
	if (!uprobes->due_check)
		return;
	FOR_EACH_ID (pid, target_processes(uprobes->targets))
		check_mappings(uprobes, pid, uprobes->due_check);
	uprobes->due_check = CHECK_NOTHING;
}
