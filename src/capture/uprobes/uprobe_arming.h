/*
 * The two ways to put breakpoints in some processes and in no others.
 *
 * A link takes any number of sites at once, but stays with one process. To follow forks without
 * holding up each child, or on a kernel before 6.6, each site needs an event in tracefs, whose
 * perf events are inherited. (Those of the uprobe PMU cannot be: the kernel would look for the
 * file's name in the memory of whoever forks, and fail the fork.)
 */
#pragma once

#include <sys/stat.h>

#include "abi/uprobe.h"
#include "capture/source.h"

/* The kernel takes about a second to remove this many events. */
#define FEW_SITES 16

#define EVERY_PROCESS (-1)
#define ATTACH_UPROBE_MULTI 48 /* BPF_TRACE_UPROBE_MULTI */

struct uprobe {
	u64 offset;    /* in the file */
	u64 semaphore; /* likewise, or 0 */
	union uprobe_cookie cookie;
};

struct uprobe_set {
	int fd;
	char *path;
	struct stat status;
	struct uprobe *items; /* of those at one offset, the last fires first */
	size_t count;
};

struct uprobe_arming {
	int program;

	/* Whether the children of the targets must be passed to note_child(). */
	bool watches_children;

	/* The set outlives the arming. Threads that are gone, or named again, do no harm. */
	bool (*arm)(struct uprobe_arming *arming, const struct uprobe_set *set, const pid_t *tids,
		    size_t count, struct error *error);

	/* Arms all sets for a thread that may lack them. */
	bool (*renew)(struct uprobe_arming *arming, pid_t tid, struct error *error);

	bool (*note_child)(struct uprobe_arming *arming, pid_t pid, struct error *error);

	/* Whether the process had links or events of its own by then, beside inherited ones. */
	bool (*had_own)(struct uprobe_arming *arming, pid_t pid, u64 time);

	/* To be called ten times a second. */
	void (*tidy)(struct uprobe_arming *arming);

	/* Removes the breakpoints. Freeing, which must follow, waits for the rest. */
	void (*disarm)(struct uprobe_arming *arming);
	void (*free)(struct uprobe_arming *arming);
};

bool uprobe_links_work(void);
struct uprobe_arming *uprobe_links_new(bool follows_children);

struct uprobe_arming *uprobe_events_new(bool follows_children, struct error *error);

/* Explains errno. Returns false. */
bool uprobes_refused(const struct uprobe_set *set, struct error *error);
