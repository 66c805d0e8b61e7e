/*
 * Arms probes with events in tracefs. A perf event on a thread, even a disabled one, asks for the
 * breakpoint in that thread's process; the program runs once a hit however many ask.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/programs.h"
#include "capture/clock.h"
#include "capture/points/tracefs.h"
#include "capture/process/cleaner.h"
#include "capture/process/own_tasks.h"
#include "capture/process/proc.h"
#include "capture/uprobes/event_group.h"
#include "capture/uprobes/uprobe_arming.h"

#define DELETION_WAIT_MS 10000

struct event {
	const struct uprobe_set *set;
	u64 id;
	size_t name;
};

struct subscription {
	const struct uprobe_set *set;
	int fd;
	pid_t pinned; /* the process, if nothing inherits from this */
	u64 since;
};

struct events {
	struct uprobe_arming arming;
	struct cleaner cleaner;
	char group[GROUP_NAME_SIZE];
	struct perf_event_attr inherited;
	int tracefs;
	int definitions;
	struct event *all;
	size_t count;
	struct event *retiring; /* until they are deleted */
	size_t retiring_count;
	size_t names_used;
	struct subscription *subscriptions;
	size_t subscription_count;
};

static const struct perf_event_attr plain = { PERF_TYPE_TRACEPOINT, sizeof(plain), .disabled = 1 };

static int open_event(struct perf_event_attr attributes, u64 id, pid_t tid)
{
	attributes.config = id;
	return (int)syscall(SYS_perf_event_open, &attributes, tid,
			    tid == EVERY_PROCESS ? sched_getcpu() : -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static u64 define_event(struct events *events, const struct uprobe_set *set,
			const struct uprobe *probe, size_t name)
{
	char site[32];

	snprintf(site, sizeof(site), "site%zu", name);
	if (dprintf(events->definitions, "p:%s/%s /proc/self/fd/%d:0x%llx(0x%llx)\n", events->group,
		    site, set->file->fd, probe->offset, probe->semaphore) < 0)
		return 0;
	return tracefs_event_id(events->tracefs, events->group, site);
}

/* The program hangs on a perf event of the cleaner's, which asks for nothing until an exec. */
static bool attach_program(struct events *events, const struct event *event,
			   union uprobe_cookie cookie)
{
	struct perf_event_attr attributes = plain;

	attributes.enable_on_exec = 1;

	int anchor = open_event(attributes, event->id, events->cleaner.pid);

	if (anchor < 0)
		return false;

	SCOPED_FD int link =
		link_program(events->arming.program, anchor, BPF_PERF_EVENT, cookie.bits);

	close(anchor);
	return link >= 0 && cleaner_hand_over(&events->cleaner, link, event->set);
}

static bool define_set(struct events *events, const struct uprobe_set *set)
{
	for (size_t i = 0; i < events->count; i++) {
		if (events->all[i].set == set)
			return true;
	}
	for (size_t i = 0; i < set->count; i++) {
		size_t name = events->names_used++;
		struct event event = { set, define_event(events, set, &set->items[i], name), name };

		if (!event.id || !attach_program(events, &event, set->items[i].cookie))
			return false;
		APPEND(events->all, events->count, event);
	}
	return true;
}

/* To one set's events, or to all. */
static bool subscribe(struct events *events, const struct uprobe_set *set, pid_t tid, bool pins,
		      struct error *error)
{
	for (struct event *event = events->all; event < events->all + events->count; event++) {
		if (set && event->set != set)
			continue;

		int fd = descriptor_keep(open_event(
			pins || tid == EVERY_PROCESS ? plain : events->inherited, event->id, tid));

		if (fd < 0)
			return errno == ESRCH || uprobes_refused(event->set, error);
		APPEND(events->subscriptions, events->subscription_count,
		       ((struct subscription){ event->set, fd, pins ? tid : 0, clock_now() }));
	}
	return true;
}

static bool arm(struct uprobe_arming *arming, const struct uprobe_set *set, const pid_t *tids,
		size_t count, struct error *error)
{
	struct events *events = container_of(arming, struct events, arming);
	bool ok = define_set(events, set) || uprobes_refused(set, error);

	for (size_t i = 0; ok && i < count; i++) {
		ok = subscribe(events, set, tids[i], false, error);
		if (ok && arming->watches_children && tids[i] != EVERY_PROCESS)
			ok = subscribe(events, set, tids[i], true, error);
	}
	return ok;
}

static bool renew(struct uprobe_arming *arming, pid_t tid, struct error *error)
{
	return subscribe(container_of(arming, struct events, arming), NULL, tid, false, error);
}

static bool note_child(struct uprobe_arming *arming, pid_t pid, struct error *error)
{
	return subscribe(container_of(arming, struct events, arming), NULL, pid, true, error);
}

static bool had_own(struct uprobe_arming *arming, pid_t pid, u64 time)
{
	struct events *events = container_of(arming, struct events, arming);
	size_t found = 0;

	for (size_t i = 0; i < events->subscription_count; i++)
		found += events->subscriptions[i].pinned == pid &&
			 events->subscriptions[i].since < time;
	return found >= events->count;
}

static void begin_retiring(struct events *events, const struct uprobe_set *set)
{
	size_t kept = 0;

	for (size_t i = 0; i < events->subscription_count; i++) {
		if (events->subscriptions[i].set == set)
			close(events->subscriptions[i].fd);
		else
			events->subscriptions[kept++] = events->subscriptions[i];
	}
	events->subscription_count = kept;
	kept = 0;
	for (size_t i = 0; i < events->count; i++) {
		if (events->all[i].set == set)
			APPEND(events->retiring, events->retiring_count, events->all[i]);
		else
			events->all[kept++] = events->all[i];
	}
	if (kept < events->count)
		cleaner_drop(&events->cleaner, set);
	events->count = kept;
}

/* The kernel refuses to delete an event that is still in use. */
static bool retire(struct uprobe_arming *arming, const struct uprobe_set *set)
{
	struct events *events = container_of(arming, struct events, arming);

	begin_retiring(events, set);
	for (size_t i = events->retiring_count; i--;) {
		if (events->retiring[i].set != set)
			continue;
		if (dprintf(events->definitions, "-:%s/site%zu\n", events->group,
			    events->retiring[i].name) < 0 &&
		    errno == EBUSY)
			return false;
		events->retiring[i] = events->retiring[--events->retiring_count];
	}
	return true;
}

static void tidy(struct uprobe_arming *arming)
{
	struct events *events = container_of(arming, struct events, arming);
	size_t kept = 0;
	pid_t last = 0;
	bool gone = false;

	if (!arming->watches_children)
		return;
	for (size_t i = 0; i < events->subscription_count; i++) {
		struct subscription subscription = events->subscriptions[i];

		if (subscription.pinned != last)
			gone = subscription.pinned && thread_is_gone(subscription.pinned);
		last = subscription.pinned;
		if (gone)
			close(subscription.fd);
		else
			events->subscriptions[kept++] = subscription;
	}
	events->subscription_count = kept;
}

static void disarm(struct uprobe_arming *arming)
{
	struct events *events = container_of(arming, struct events, arming);

	while (events->subscription_count)
		close(events->subscriptions[--events->subscription_count].fd);
	cleaner_release(&events->cleaner);
}

static void free_events(struct uprobe_arming *arming)
{
	struct events *events = container_of(arming, struct events, arming);

	if (events->cleaner.pid > 0 && events->count <= 2 * (size_t)FEW_SITES)
		cleaner_await(&events->cleaner, DELETION_WAIT_MS);
	release_fd(&events->definitions);
	release_fd(&events->tracefs);
	free(events->subscriptions);
	free(events->retiring);
	free(events->all);
	free(events);
}

/*
 * At a context switch the kernel may swap two tasks' inherited events, and then the first to exit
 * takes the other's probes along. Since 6.12 it leaves alone those that sample their counts.
 * Before, each process needs an event that is its own, which also ends the swapping for its
 * children.
 */
static bool prevent_swapping(struct perf_event_attr *inherited)
{
	struct perf_event_attr trial = *inherited;

	trial.type = PERF_TYPE_SOFTWARE;
	trial.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;

	SCOPED_FD int fd = open_event(trial, PERF_COUNT_SW_DUMMY, 0);

	if (fd >= 0)
		inherited->sample_type = trial.sample_type;
	return fd >= 0;
}

struct uprobe_arming *uprobe_events_new(bool follows_children, struct error *error)
{
	struct events *events = allocate(1, sizeof(*events));

	events->arming = (struct uprobe_arming){ -1,	  false,  arm,	renew,	note_child,
						 had_own, retire, tidy, disarm, free_events };
	events->inherited = plain;
	events->inherited.inherit = 1;
	events->inherited.inherit_thread = !follows_children;
	events->arming.watches_children = !prevent_swapping(&events->inherited) && follows_children;
	events->tracefs = tracefs_open(error);
	events->definitions =
		openat(events->tracefs, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
	name_event_group(events->group);

	struct last_job deletion = { delete_event_group, events->definitions, events->group };

	if (events->definitions < 0) {
		error_set(
			error,
			"cannot open uprobe_events in tracefs, which these probes need: %s; run spoor as root, on a kernel with CONFIG_UPROBE_EVENTS",
			events->tracefs < 0 ? "it cannot be mounted" : strerror(errno));
	} else if (!cleaner_start(&events->cleaner, &deletion)) {
		lacks_resources(error, "start a process");
	} else {
		delete_abandoned_events(events->tracefs, events->definitions);
		return &events->arming;
	}
	free_events(&events->arming);
	return NULL;
}
