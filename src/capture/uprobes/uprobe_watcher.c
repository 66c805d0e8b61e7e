/* The thread that answers the notices of bpf/uprobe_holds.h. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/kernel/responder.h"
#include "capture/process/proc.h"
#include "capture/uprobes/uprobes_state.h"

#define TIDY_PERIOD_MS 100

/* A fork that was under way while sets were armed may have inherited only some of them. */
#define SETTLING_TIME (500 * NS_PER_MS)

#define NOTE_MISS(uprobes, ...)                                                  \
	do {                                                                     \
		if (!(uprobes)->miss_count)                                      \
			error_set(&(uprobes)->first_miss, __VA_ARGS__);          \
		__atomic_add_fetch(&(uprobes)->miss_count, 1, __ATOMIC_RELEASE); \
	} while (0)

static bool is_settling(const struct uprobes *uprobes)
{
	return uprobes->follows_children && !uprobes->uses_links && uprobes->armed_at &&
	       clock_now() - uprobes->armed_at < SETTLING_TIME;
}

void choose_notices(struct uprobes *uprobes)
{
	u32 wanted = ~(1U << NOTICE_CHILD | 1U << NOTICE_STRANGER);
	u32 held = 1U << NOTICE_LIBRARIES | 1U << NOTICE_CALLER;

	if (uprobes->arming->watches_children)
		wanted = ~0U;
	else if (is_settling(uprobes))
		wanted |= 1U << NOTICE_CHILD;
	if (uprobes->holds_after_calls)
		held |= 1U << NOTICE_EXEC | 1U << NOTICE_NEWCOMER |
			(u32)uprobes->uses_links << NOTICE_CHILD;
	uprobes->control->wanted = wanted;
	uprobes->control->held = held;
}

/* Threads spin until they are answered, but long work must not starve the machine. */
static void set_urgency(bool urgent)
{
	pthread_setschedparam(pthread_self(), urgent ? SCHED_FIFO : SCHED_OTHER,
			      &(struct sched_param){ urgent });
}

static void release(struct uprobes *uprobes)
{
	if (!uprobes->notice->hold || uprobes->released)
		return;
	bpf_map_delete_elem(uprobes->holds, &uprobes->notice->hold);
	__atomic_sub_fetch(&uprobes->control->hold_count, 1, __ATOMIC_RELAXED);
	uprobes->released = true;
}

void uprobes_take_time(struct uprobes *uprobes)
{
	const struct uprobe_notice *notice = uprobes->notice;
	u32 state;

	if (!notice || uprobes->released || !notice->hold)
		return;
	/* After an exec or a fork, a thread cannot block before it is held. */
	if (bpf_map_lookup_elem(uprobes->holds, &notice->hold, &state) ||
	    (state != HOLD_WAITING && notice->kind == NOTICE_NEWCOMER) ||
	    !thread_pause(&uprobes->paused, (pid_t)notice->tid))
		return;

	release(uprobes);
	set_urgency(false);
}

static void renew_process(struct uprobes *uprobes, pid_t pid)
{
	char *folder = format_string("/proc/%d/task", pid);
	struct error error;
	size_t count;
	pid_t *tids = proc_list(folder, &count);

	for (size_t i = 0; i < count; i++) {
		if (!uprobes->arming->renew(uprobes->arming, tids[i], &error))
			NOTE_MISS(uprobes, "%s", error.message);
	}
	free(tids);
	free(folder);
}

/*
 * A process that forks before it has events of its own may swap inherited ones with its children,
 * and the first of them to end takes another's breakpoints along.
 */
static void check_relatives(struct uprobes *uprobes, const struct uprobe_notice *fork)
{
	struct proc_status status;

	if (uprobes->miss_count ||
	    uprobes->arming->had_own(uprobes->arming, (pid_t)fork->parent, fork->time))
		return;
	APPEND(uprobes->relatives, uprobes->relative_count, (pid_t)fork->parent);
	APPEND(uprobes->relatives, uprobes->relative_count, (pid_t)fork->pid);
	for (size_t i = 0; i < uprobes->relative_count && !uprobes->miss_count; i++) {
		if (!proc_status(uprobes->relatives[i], &status) || status.exiting)
			NOTE_MISS(uprobes,
				  "process %d ended before spoor had learnt of its relatives",
				  uprobes->relatives[i]);
	}
}

static void answer_fork(struct uprobes *uprobes, pid_t child)
{
	struct uprobe_arming *arming = uprobes->arming;
	struct error error;

	uprobes_take_time(uprobes);
	if (uprobes->uses_links && uprobes->follows_children && !uprobes->notice->hold)
		NOTE_MISS(uprobes, "process %d ran for a moment before its probes were armed",
			  child);
	if (is_settling(uprobes))
		renew_process(uprobes, child);
	if (arming->watches_children && !arming->note_child(arming, child, &error))
		NOTE_MISS(uprobes, "%s", error.message);
	if (arming->watches_children && !uprobes->uses_links)
		check_relatives(uprobes, uprobes->notice);
}

static bool is_in_file(const struct uprobe_set *set, const struct mapped_file *file)
{
	return set->status.st_dev == file->status.st_dev &&
	       set->status.st_ino == file->status.st_ino;
}

static bool is_watched_loader(const struct uprobe_set *set, const struct mapped_file *file)
{
	if (!is_in_file(set, file))
		return false;
	for (size_t i = 0; i < set->count; i++) {
		if (set->items[i].cookie.kind == UPROBE_LOADER)
			return true;
	}
	return false;
}

static bool will_wait_in_loader(const struct uprobes *uprobes, const struct mapped_files *files)
{
	for (size_t i = 0; i < uprobes->set_count; i++) {
		for (size_t j = 0; j < files->count; j++) {
			if (is_watched_loader(uprobes->sets[i], &files->items[j]))
				return true;
		}
	}
	return false;
}

static void answer_caller(struct uprobes *uprobes, const struct mapped_files *files)
{
	const struct uprobe_notice *notice = uprobes->notice;

	for (const struct mapped_file *file = files->items; file < files->items + files->count;
	     file++) {
		if (notice->address >= file->start && notice->address < file->end &&
		    uprobes->finder->caller_seen(uprobes->finder, file,
						 notice->address - file->start + file->offset,
						 notice->site))
			return;
	}
	if (files->count)
		NOTE_MISS(
			uprobes,
			"a function left by a tail call, and no probe can go where it returns to (%#llx in process %u)",
			notice->address, notice->pid);
}

static void look_at_process(struct uprobes *uprobes)
{
	const struct uprobe_notice *notice = uprobes->notice;
	struct mapped_files files = mapped_files_of((pid_t)notice->tid);

	if (notice->kind == NOTICE_CALLER)
		answer_caller(uprobes, &files);
	else if (notice->hold || notice->kind != NOTICE_EXEC ||
		 !will_wait_in_loader(uprobes, &files))
		look_at_files(uprobes, &files);
	mapped_files_free(&files);
}

static void check_leader(struct uprobes *uprobes, pid_t pid)
{
	struct proc_status status;

	if (uprobes->uses_links && proc_status(pid, &status) && status.exiting)
		NOTE_MISS(uprobes, "process %d loaded a library after its first thread had ended",
			  pid);
}

static void answer_change(struct uprobes *uprobes, const struct uprobe_notice *notice)
{
	static const char *const deeds[] = { [NOTICE_LIBRARIES] = "loaded a library",
					     [NOTICE_EXEC] = "started a new program",
					     [NOTICE_NEWCOMER] = "joined the cgroup",
					     [NOTICE_CALLER] = "made a tail call" };
	u32 disarming = uprobes->uses_links ? EXEC_BY_OTHER_THREAD : EXEC_GAINS_RIGHTS;
	bool is_bare = notice->exec_traits & disarming || notice->kind == NOTICE_NEWCOMER;
	struct error error;

	if (is_bare) {
		uprobes_take_time(uprobes);
		renew_process(uprobes, (pid_t)notice->pid);
	}
	if (notice->kind == NOTICE_LIBRARIES)
		check_leader(uprobes, (pid_t)notice->pid);
	look_at_process(uprobes);
	if (!notice->hold && (is_bare || uprobes->armed_count < uprobes->set_count))
		NOTE_MISS(uprobes, "process %u ran on for a moment after it %s", notice->pid,
			  deeds[notice->kind]);
	if (!arm_new_sets(uprobes, &error))
		NOTE_MISS(uprobes, "%s", error.message);
}

static bool has_breakpoint(const struct uprobe_set *set, const struct mapped_file *file)
{
	for (size_t i = 0; i < set->count; i++) {
		u64 offset = set->items[i].offset, address = file->start + offset - file->offset;
		u32 stored = 0, running = 0;

		if (offset >= file->offset && address < file->end &&
		    pread(set->fd, &stored, sizeof(stored), (off_t)offset) > 0 &&
		    process_vm_readv(file->tid, &(struct iovec){ &running, sizeof(running) }, 1,
				     &(struct iovec){ (void *)address, sizeof(running) }, 1,
				     0) > 0 &&
		    stored != running)
			return true;
	}
	return false;
}

/* That the file is mapped by now does not tell whether that was in time. */
static bool is_armed(const struct uprobe_set *set, const struct mapped_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		if (is_in_file(set, &files->items[i]) && has_breakpoint(set, &files->items[i]))
			return true;
	}
	return false;
}

/* Where the loader is watched, check_leader() learns of each library. */
static void answer_headless(struct uprobes *uprobes, const struct uprobe_notice *notice)
{
	if (!uprobes->arming->had_own(uprobes->arming, (pid_t)notice->pid, notice->time))
		return;

	struct mapped_files files = mapped_files_of((pid_t)notice->pid);

	for (size_t i = 0; i < uprobes->set_count && !will_wait_in_loader(uprobes, &files); i++) {
		if (!is_armed(uprobes->sets[i], &files))
			NOTE_MISS(uprobes,
				  "process %u may have loaded %s after its first thread had ended",
				  notice->pid, uprobes->sets[i]->path);
	}
	mapped_files_free(&files);
}

static int answer(void *context, void *data, size_t size)
{
	struct uprobes *uprobes = context;
	const struct uprobe_notice *notice = data;

	uprobes->notice = notice;
	uprobes->released = false;
	if (notice->kind == NOTICE_CHILD || notice->kind == NOTICE_STRANGER)
		answer_fork(uprobes, (pid_t)notice->pid);
	else if (notice->kind == NOTICE_HEADLESS)
		answer_headless(uprobes, notice);
	else
		answer_change(uprobes, notice);
	release(uprobes);
	if (uprobes->paused.count)
		set_urgency(true);
	threads_resume(&uprobes->paused);
	uprobes->notice = NULL;
	return 0;
}

static void *watch(void *context)
{
	struct uprobes *uprobes = context;
	struct pollfd wakers[] = { { ring_buffer__epoll_fd(uprobes->notices), POLLIN },
				   { uprobes->stop_signal, POLLIN } };
	u64 tidied = 0;

	set_urgency(true);
	while (!wakers[1].revents) {
		if (wakers[0].revents)
			consume_readable(uprobes->notices);
		uprobes->relative_count = 0;
		if (clock_now() - tidied > TIDY_PERIOD_MS * NS_PER_MS / 2) {
			tidied = clock_now();
			uprobes->arming->tidy(uprobes->arming);
			choose_notices(uprobes);
		}
		threads_resume(&uprobes->paused);
		poll(wakers, ARRAY_SIZE(wakers), uprobes->paused.count ? 1 : TIDY_PERIOD_MS);
	}
	ring_buffer__consume(uprobes->notices);
	free(uprobes->paused.tids);
	free(uprobes->relatives);
	return NULL;
}

bool start_watching(struct uprobes *uprobes)
{
	int ring = bpf_object__find_map_fd_by_name(uprobes->kernel->object, "uprobe_notices");
	sigset_t all, before;

	uprobes->notices = ring_buffer__new(ring, answer, uprobes, NULL);
	uprobes->stop_signal = eventfd(0, EFD_CLOEXEC);
	if (!uprobes->notices || uprobes->stop_signal < 0)
		return false;
	choose_notices(uprobes);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	errno = pthread_create(&uprobes->watcher, NULL, watch, uprobes);
	uprobes->watching = !errno;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return uprobes->watching;
}

static void release_everyone(struct uprobes *uprobes)
{
	u32 key;

	uprobes->control->wanted = 0;
	while (!bpf_map_get_next_key(uprobes->holds, NULL, &key))
		bpf_map_delete_elem(uprobes->holds, &key);
}

void stop_watching(struct uprobes *uprobes)
{
	if (!uprobes->control)
		return;
	if (uprobes->watching) {
		eventfd_write(uprobes->stop_signal, 1);
		pthread_join(uprobes->watcher, NULL);
	}
	release_everyone(uprobes);
	if (uprobes->control->unanswered)
		NOTE_MISS(uprobes, "%llu times a thread went on before spoor had armed its probes",
			  uprobes->control->unanswered);
	ring_buffer__free(uprobes->notices);
	if (uprobes->stop_signal >= 0)
		close(uprobes->stop_signal);
	uprobes->control = NULL;
}
