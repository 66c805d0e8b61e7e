#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "capture/clock.h"
#include "capture/kernel/features.h"
#include "capture/process/proc.h"
#include "capture/uprobes/target_threads.h"
#include "capture/uprobes/uprobes_state.h"

#define NOTICE_RING_SIZE (256U << 10)
#define HOLD_LIMIT 1024
#define JUMP_LIMIT 16384

/* An inode's number is used again once its file is gone. */
struct file_version {
	dev_t device;
	ino_t inode;
	struct timespec changed;
};

static struct uprobes *uprobes_of(struct source *source)
{
	return container_of(source, struct uprobes, source);
}

static struct uprobe_set *unarmed_set_for(struct uprobes *uprobes, int fd, const char *path)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	for (size_t i = uprobes->armed_count; i < uprobes->set_count; i++) {
		struct uprobe_set *set = uprobes->sets[i];

		if (set->status.st_dev == status.st_dev && set->status.st_ino == status.st_ino)
			return set;
	}

	struct uprobe_set *set = allocate(1, sizeof(*set));

	*set = (struct uprobe_set){ fcntl(fd, F_DUPFD_CLOEXEC, 0), format_string("%s", path),
				    status };
	APPEND(uprobes->sets, uprobes->set_count, set);
	return set;
}

void uprobes_add(struct uprobes *uprobes, int fd, const char *path, const struct uprobe *probe)
{
	struct uprobe_set *set = unarmed_set_for(uprobes, fd, path);

	APPEND(set->items, set->count, *probe);
}

/*
 * At one instruction, an entry comes before a return, and otherwise they come as they were added.
 */
static void order_for_firing(struct uprobe_set *set)
{
	struct uprobe *ordered = allocate(set->count, sizeof(*ordered));
	size_t count = 0;

	for (int returns = 1; returns >= 0; returns--) {
		for (size_t i = set->count; i--;) {
			if ((set->items[i].cookie.kind == UPROBE_RETURN) == returns)
				ordered[count++] = set->items[i];
		}
	}
	free(set->items);
	set->items = ordered;
}

/* The kernel wants all probes on one instruction to name the same semaphore. */
static void share_semaphores(struct uprobe_set *set, const struct uprobe_set *other)
{
	if (set->status.st_dev != other->status.st_dev ||
	    set->status.st_ino != other->status.st_ino)
		return;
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
	struct id_map done = { 0 };
	bool ok = true;

	if (uprobes->kernel->settings.scope == SCOPE_ALL)
		return arming->arm(arming, set, &(pid_t){ EVERY_PROCESS }, 1, error);
	for (int pass = 0; ok && pass < 2; pass++) {
		struct thread_list threads = target_threads(uprobes->kernel, uprobes->cgroup);
		size_t count = 0;

		for (size_t i = 0; i < threads.count; i++) {
			if (id_map_find(&done, threads.tids[i]))
				continue;
			id_map_put(&done, threads.tids[i], uprobes);
			threads.tids[count++] = threads.tids[i];
		}
		ok = arming->arm(arming, set, threads.tids, count, error);
		free(threads.tids);
	}
	id_map_free(&done);
	return ok;
}

bool arm_new_sets(struct uprobes *uprobes, struct error *error)
{
	bool ok = true;

	while (uprobes->armed_count < uprobes->set_count) {
		struct uprobe_set *set = uprobes->sets[uprobes->armed_count++];

		uprobes_take_time(uprobes);
		order_for_firing(set);
		for (size_t i = 0; i < uprobes->armed_count; i++)
			share_semaphores(set, uprobes->sets[i]);
		uprobes->armed_at = clock_now();
		choose_notices(uprobes);
		ok &= arm_in_targets(uprobes, set, error);
		uprobes->armed_at = clock_now();
	}
	return ok;
}

void look_at_files(struct uprobes *uprobes, const struct mapped_files *files)
{
	for (const struct mapped_file *file = files->items; file < files->items + files->count;
	     file++) {
		struct file_version version = { file->status.st_dev, file->status.st_ino,
						file->status.st_ctim };
		u64 hash = XXH3_64bits(&version, sizeof(version)) | 1;
		u32 slot = hash >> 32 ?: 1;

		if (id_map_find(&uprobes->seen_files, slot) == (void *)hash)
			continue;
		uprobes->finder->file_mapped(uprobes->finder, file);
		/* If the thread ended meanwhile, the file may have been out of reach. */
		if (mapped_file_is_in_reach(file))
			id_map_put(&uprobes->seen_files, slot, (void *)hash);
	}
}

static struct bpf_program *load_if(struct bpf_object *object, const char *name, bool wanted)
{
	struct bpf_program *program = bpf_object__find_program_by_name(object, name);

	bpf_program__set_autoload(program, wanted);
	return program;
}

static void size_map(struct bpf_object *object, const char *name, u32 size)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, name), size);
}

/* Links can follow children only by holding each one, which pays when events would be many. */
static bool links_will_do(const struct uprobes *uprobes, const struct settings *settings)
{
	size_t sites = 0;

	for (size_t i = 0; i < uprobes->set_count; i++)
		sites += uprobes->sets[i]->count;
	if (uprobes->follows_children &&
	    (sites <= FEW_SITES || !settings->may_fault || settings->scope != SCOPE_THREADS))
		return false;
	return !uprobes->has_headless_target && uprobe_links_work();
}

static bool configure(struct source *source, struct bpf_object *object,
		      const struct kernel_types *types, struct settings *settings,
		      struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);
	struct bpf_program *program = load_if(object, "on_uprobe", true);
	bool chosen = settings->scope != SCOPE_ALL;

	uprobes->follows_children =
		settings->scope == SCOPE_CGROUP || (chosen && settings->follow == FOLLOW_ALL);
	uprobes->uses_links = links_will_do(uprobes, settings);
	uprobes->arming = uprobes->uses_links ? uprobe_links_new(uprobes->follows_children)
					      : uprobe_events_new(uprobes->follows_children, error);
	if (uprobes->uses_links)
		bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);

	load_if(object, "notice_exec", chosen);
	load_if(object, "notice_fork", chosen);
	load_if(object, "notice_headless", chosen && uprobes->uses_links);
	load_if(object, "notice_newcomer", settings->scope == SCOPE_CGROUP);
	uprobes->holds_after_calls = chosen && settings->may_fault;
	bpf_program__set_flags(load_if(object, "hold_after_call", uprobes->holds_after_calls),
			       BPF_F_SLEEPABLE);
	size_map(object, "uprobe_notices", NOTICE_RING_SIZE);
	size_map(object, "uprobe_holds", HOLD_LIMIT);
	size_map(object, "taken_jumps", JUMP_LIMIT);
	size_map(object, "known_callers", JUMP_LIMIT);
	return uprobes->arming;
}

static int program_fd(const struct kernel *kernel, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(kernel->object, name));
}

static bool connect_programs(struct uprobes *uprobes)
{
	struct kernel *kernel = uprobes->kernel;

	uprobes->arming->program = program_fd(kernel, "on_uprobe");
	uprobes->holds = bpf_object__find_map_fd_by_name(kernel->object, "uprobe_holds");
	uprobes->control = kernel_map_array(
		kernel, bpf_object__find_map_by_name(kernel->object, "uprobe_control"));
	return uprobes->control;
}

static void look_at_running_targets(struct uprobes *uprobes, pid_t command)
{
	struct thread_list threads = target_threads(uprobes->kernel, uprobes->cgroup);
	struct id_map done = { 0 };

	for (size_t i = 0; i < threads.count; i++) {
		pid_t pid = proc_process_of(threads.tids[i]);

		if (!pid || pid == command || pid == getpid() || id_map_find(&done, pid))
			continue;

		struct mapped_files files = mapped_files_of(pid);

		look_at_files(uprobes, &files);
		if (files.count && mapped_file_is_in_reach(files.items))
			id_map_put(&done, pid, uprobes);
		mapped_files_free(&files);
	}
	id_map_free(&done);
	free(threads.tids);
}

static bool arm(struct source *source, struct kernel *kernel, const struct targets *targets,
		struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);

	uprobes->kernel = kernel;
	uprobes->cgroup = targets->cgroup;
	if (!connect_programs(uprobes))
		return bpf_refused(error, "prepare the user probes");
	look_at_running_targets(uprobes, targets->command);
	if (!uprobes->finder->ready(uprobes->finder, error) || !arm_new_sets(uprobes, error))
		return false;
	/* A command that waits has not forked meanwhile. */
	if (targets->scope == SCOPE_THREADS && !targets->pid_count)
		uprobes->armed_at = 0;
	return start_watching(uprobes) || bpf_refused(error, "watch for new libraries");
}

static void stop(struct source *source)
{
	struct uprobes *uprobes = uprobes_of(source);

	stop_watching(uprobes);
	if (uprobes->arming)
		uprobes->arming->disarm(uprobes->arming);
}

static bool check(struct source *source, bool last, struct error *error)
{
	struct uprobes *uprobes = uprobes_of(source);
	u64 misses = __atomic_load_n(&uprobes->miss_count, __ATOMIC_ACQUIRE), others = misses - 1;

	source->failed = last && !uprobes->finder->check(uprobes->finder, error);
	if (source->failed || !misses)
		return !source->failed;
	if (!others)
		return FAIL(error, "probes may have missed hits: %s", uprobes->first_miss.message);
	return FAIL(error, "probes may have missed hits: %s (and %llu more such time%s)",
		    uprobes->first_miss.message, others, others == 1 ? "" : "s");
}

static void free_source(struct source *source)
{
	struct uprobes *uprobes = uprobes_of(source);

	stop(source);
	if (uprobes->arming)
		uprobes->arming->free(uprobes->arming);
	for (size_t i = 0; i < uprobes->set_count; i++) {
		close(uprobes->sets[i]->fd);
		free(uprobes->sets[i]->path);
		free(uprobes->sets[i]->items);
		free(uprobes->sets[i]);
	}
	uprobes->finder->free(uprobes->finder);
	id_map_free(&uprobes->seen_files);
	free(uprobes->sets);
	free(uprobes);
}

struct uprobes *uprobes_new(struct uprobe_finder *finder, const pid_t *pids, size_t pid_count)
{
	struct uprobes *uprobes = allocate(1, sizeof(*uprobes));
	struct proc_status status;

	uprobes->source = (struct source){ .variant = VARIANT_FULL,
					   .configure = configure,
					   .arm = arm,
					   .leave = stop,
					   .stop = stop,
					   .check = check,
					   .free = free_source };
	uprobes->finder = finder;
	uprobes->stop_signal = -1;
	for (size_t i = 0; i < pid_count; i++)
		uprobes->has_headless_target |=
			proc_status(proc_process_of(pids[i]), &status) && status.exiting;
	return uprobes;
}

struct source *uprobes_source(struct uprobes *uprobes)
{
	return &uprobes->source;
}
