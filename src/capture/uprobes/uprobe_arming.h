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
#include <sys/types.h>

#include "abi/uprobe.h"
#include "base/error.h"
#include "capture/images/file_id.h"

/* The kernel takes about a second to remove this many events. */
#define FEW_SITES 16

#define EVERY_PROCESS (-1)
#define ATTACH_UPROBE_MULTI 48 /* BPF_TRACE_UPROBE_MULTI */

struct uprobe {
	u64 offset;    /* in the file */
	u64 semaphore; /* likewise, or 0 */
	union uprobe_cookie cookie;
	u64 order;			/* of those at one offset, the lowest fires first */
	bool is_semaphore_mapped_twice; /* see semaphores.h */
};

/* One version of a file that has probes. */
struct probed_file {
	u32 number; /* never used again */
	int fd;
	char *path;
	struct file_id id;
	const struct file_identifier *identifier;
	u64 head_hash;
	bool is_on_overlay;
	struct stat status;

	struct uprobe_set **sets; /* only the last may be waiting to be armed */
	size_t set_count;
	u64 armed_at;
	bool is_announced; /* to the hooks and the guard */
	bool is_retiring;
	bool is_overwritten;
	pid_t user; /* that had it mapped when it was found deleted */

	u8 reported; /* a bit for each enum obstruction */
	pid_t reported_for;
};

/* If so, the kernel would put a new probe into the copy. */
bool probed_file_is_copied_up(const struct probed_file *file);

struct uprobe_set {
	struct probed_file *file;
	bool is_armed;
	struct uprobe *items; /* of those at one offset, the last fires first */
	size_t count;
};

struct uprobe_arming {
	int program;

	/* Whether the children of the targets must be passed to note_child(). */
	bool watches_children;

	/* The set stays until it is retired. Threads that are gone, or named again, do no harm. */
	bool (*arm)(struct uprobe_arming *arming, const struct uprobe_set *set, const pid_t *tids,
		    size_t count, struct error *error);

	/* Arms all sets for a thread that may lack them. */
	bool (*renew)(struct uprobe_arming *arming, pid_t tid, struct error *error);

	bool (*note_child)(struct uprobe_arming *arming, pid_t pid, struct error *error);

	/* For events: whether the process had some of its own by then, beside inherited ones. */
	bool (*had_own)(struct uprobe_arming *arming, pid_t pid, u64 time);

	/* Begins to remove a set. It is called until it returns true: the kernel is rid of it. */
	bool (*retire)(struct uprobe_arming *arming, const struct uprobe_set *set);

	/* To be called after new children, and at least ten times a second. */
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
