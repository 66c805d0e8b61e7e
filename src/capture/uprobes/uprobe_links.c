/* Arms probes with uprobe_multi links, which libbpf 1.1 does not know. */
#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/bpf/programs.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/uprobes/proxy_call.h"
#include "capture/uprobes/uprobe_arming.h"

#define QUIET_TIME (100 * NS_PER_MS)
#define CLOSING_GAP (10 * NS_PER_MS)
#define EXITED_AT_ONCE 4

/* BPF_LINK_CREATE's part of union bpf_attr. */
struct link_request {
	u32 program;
	u32 target;
	u32 attach_type;
	u32 flags;
	const char *path;
	const u64 *offsets;
	const u64 *semaphores;
	const u64 *cookies;
	u32 count;
	u32 probe_flags;
	pid_t pid;
	u32 unused;
};

struct link {
	const struct uprobe_set *set;
	pid_t pid;
	int fd;
};

struct closer {
	struct proxy_call *call;
	const struct uprobe_set *set;
};

struct links {
	struct uprobe_arming arming;
	bool follows_children;
	const struct uprobe_set **sets;
	size_t set_count;
	struct link *all;
	size_t count;
	struct closer *closers;
	size_t closer_count;
	bool has_unfollowed_children;
	u64 child_noted_at;
	u64 closed_at;
};

static int create_link(const struct link_request *request)
{
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, request, sizeof(*request));
}

/* The first kernels to have them took a pid for one thread; the same change refused pid -1. */
bool uprobe_links_work(void)
{
	struct bpf_prog_load_opts options = { .expected_attach_type = ATTACH_UPROBE_MULTI };
	SCOPED_FD int program = load_program(BPF_PROG_TYPE_KPROBE, NULL, empty_program, options);
	struct link_request request = { program, .attach_type = ATTACH_UPROBE_MULTI, .path = "/",
					.offsets = &(u64){ 0 }, .count = 1 };

	if (program < 0 || create_link(&request) >= 0 || errno != EBADF)
		return false;
	request.pid = -1;
	return create_link(&request) < 0 && errno == EINVAL;
}

/* For a `pid` of 0: whether any is open. */
static bool has_link(const struct links *links, const struct uprobe_set *set, pid_t pid)
{
	for (const struct link *link = links->all; link < links->all + links->count; link++) {
		if (link->set == set && (pid ? link->pid == pid : link->fd >= 0))
			return true;
	}
	return false;
}

static int open_link(struct links *links, const struct uprobe_set *set, pid_t pid, bool silent)
{
	if (probed_file_is_copied_up(set->file)) {
		errno = ESRCH;
		return -1;
	}

	SCOPED_MEMORY u64 *offsets = allocate(3 * set->count, sizeof(u64));
	u64 *semaphores = offsets + set->count, *cookies = semaphores + set->count;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", set->file->fd);
	for (size_t i = 0; i < set->count; i++) {
		offsets[i] = set->items[i].offset;
		semaphores[i] = set->items[i].semaphore;
		cookies[i] = silent ? (union uprobe_cookie){ .kind = UPROBE_SILENT }.bits
				    : set->items[i].cookie.bits;
	}

	struct link_request request = { links->arming.program,
					.attach_type = ATTACH_UPROBE_MULTI,
					.path = path,
					offsets,
					semaphores,
					cookies,
					set->count,
					.pid = pid == EVERY_PROCESS ? 0 : pid };

	/* An older link takes out what a new one has left that a kill cut short. */
	if (has_link(links, set, 0))
		return create_link(&request);
	return (int)proxy_call_finish(
		proxy_call_start(SYS_bpf, BPF_LINK_CREATE, (long)&request, sizeof(request)));
}

static struct proxy_call *start_closing(int fd)
{
	struct proxy_call *call = proxy_call_start(SYS_close, fd, 0, 0);

	proxy_call_lower_priority(call);
	return call;
}

/* Closing waits for a grace period, which closers can share, and which a held thread delays. */
static void close_aside(struct links *links, const struct uprobe_set *set, int fd)
{
	if (fd >= 0)
		APPEND(links->closers, links->closer_count,
		       ((struct closer){ start_closing(fd), set }));
}

static bool add_link(struct links *links, const struct uprobe_set *set, pid_t pid,
		     struct error *error)
{
	if (!pid || has_link(links, set, pid))
		return true;

	struct link link = { set, pid, descriptor_keep(open_link(links, set, pid, false)) };

	if (link.fd < 0)
		return errno == ESRCH || uprobes_refused(set, error);
	APPEND(links->all, links->count, link);
	return true;
}

static bool arm(struct uprobe_arming *arming, const struct uprobe_set *set, const pid_t *tids,
		size_t count, struct error *error)
{
	struct links *links = container_of(arming, struct links, arming);
	bool ok = true;

	if (!links->set_count || links->sets[links->set_count - 1] != set)
		APPEND(links->sets, links->set_count, set);
	for (size_t i = 0; ok && i < count; i++)
		ok = add_link(links, set,
			      tids[i] == EVERY_PROCESS ? EVERY_PROCESS : proc_process_of(tids[i]),
			      error);
	return ok;
}

static bool renew(struct uprobe_arming *arming, pid_t tid, struct error *error)
{
	struct links *links = container_of(arming, struct links, arming);
	pid_t pid = proc_process_of(tid);

	for (struct link *link = links->all; link < links->all + links->count; link++) {
		if (link->pid != pid)
			continue;
		proxy_call_finish(start_closing(link->fd));
		link->fd = -1;
		link->fd = open_link(links, link->set, pid, false);
		if (link->fd < 0 && errno != ESRCH)
			return uprobes_refused(link->set, error);
	}
	return true;
}

static bool note_child(struct uprobe_arming *arming, pid_t pid, struct error *error)
{
	struct links *links = container_of(arming, struct links, arming);
	bool ok = true;

	links->has_unfollowed_children = !links->follows_children;
	links->child_noted_at = clock_now();
	for (size_t i = 0; ok && links->follows_children && i < links->set_count; i++)
		ok = add_link(links, links->sets[i], pid, error);
	return ok;
}

/* The kernel knows a link's process by the memory of its first thread. */
static bool leaders_are_alive(const struct links *links)
{
	struct proc_status status;

	for (size_t i = 0; i < links->count; i++) {
		if (proc_status(links->all[i].pid, &status) && status.exiting)
			return false;
	}
	return true;
}

/*
 * A child that is not followed has a copy of its parent's breakpoints. When a link is closed, the
 * kernel takes them out of every process that no other link asks for.
 */
static void disarm_unfollowed_children(struct links *links)
{
	links->has_unfollowed_children = false;
	if (!leaders_are_alive(links))
		return;
	for (struct link *link = links->all; link < links->all + links->count; link++)
		close_aside(links, link->set, open_link(links, link->set, link->pid, true));
}

/*
 * Closing and making links take turns at one lock for each site, so each closer lengthens the wait
 * of a new child. While children come, those that have exited are dealt with one at a time.
 */
static void close_links_of_exited(struct links *links)
{
	u64 now = clock_now();
	int allowed = now - links->child_noted_at > QUIET_TIME ? EXITED_AT_ONCE : 1;
	size_t kept = 0;
	pid_t exited = 0;

	if (now - links->closed_at < CLOSING_GAP)
		return;
	links->closed_at = now;
	for (struct link *link = links->all; link < links->all + links->count; link++) {
		if (link->pid != exited && allowed && link->pid != EVERY_PROCESS &&
		    thread_is_gone(link->pid)) {
			exited = link->pid;
			allowed--;
		}
		if (link->pid == exited)
			close_aside(links, link->set, link->fd);
		else
			links->all[kept++] = *link;
	}
	links->count = kept;
}

static void join_closers(struct links *links)
{
	for (size_t i = links->closer_count; i--;) {
		if (!proxy_call_has_ended(links->closers[i].call))
			continue;
		proxy_call_finish(links->closers[i].call);
		links->closers[i] = links->closers[--links->closer_count];
	}
}

static bool retire(struct uprobe_arming *arming, const struct uprobe_set *set)
{
	struct links *links = container_of(arming, struct links, arming);

	for (size_t i = links->set_count; i--;) {
		if (links->sets[i] == set)
			memmove(&links->sets[i], &links->sets[i + 1],
				(--links->set_count - i) * sizeof(struct uprobe_set *));
	}
	for (size_t i = links->count; i--;) {
		if (links->all[i].set != set)
			continue;
		close_aside(links, set, links->all[i].fd);
		memmove(&links->all[i], &links->all[i + 1],
			(--links->count - i) * sizeof(*links->all));
	}
	join_closers(links);
	for (size_t i = 0; i < links->closer_count; i++) {
		if (links->closers[i].set == set)
			return false;
	}
	return true;
}

static void tidy(struct uprobe_arming *arming)
{
	struct links *links = container_of(arming, struct links, arming);

	join_closers(links);
	close_links_of_exited(links);

	if (links->has_unfollowed_children && !links->closer_count)
		disarm_unfollowed_children(links);
}

/* It waits, as spoor may soon die of a signal. */
static void disarm(struct uprobe_arming *arming)
{
	struct links *links = container_of(arming, struct links, arming);

	while (links->count)
		close_aside(links, NULL, links->all[--links->count].fd);
	while (links->closer_count)
		proxy_call_finish(links->closers[--links->closer_count].call);
}

static void free_links(struct uprobe_arming *arming)
{
	struct links *links = container_of(arming, struct links, arming);

	free(links->closers);
	free(links->sets);
	free(links->all);
	free(links);
}

struct uprobe_arming *uprobe_links_new(bool follows_children)
{
	struct links *links = allocate(1, sizeof(*links));

	links->arming = (struct uprobe_arming){ -1,   true,   arm,  renew,  note_child,
						NULL, retire, tidy, disarm, free_links };
	links->follows_children = follows_children;
	return &links->arming;
}
