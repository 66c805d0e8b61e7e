/* The source behind user probes: arms them in the targets, and again as those change. */
#pragma once

#include "capture/process/mapped_files.h"
#include "capture/uprobes/uprobe_arming.h"

struct uprobes;

/*
 * Says which probes a file needs, by calling uprobes_add(). It is called during the start, and
 * after that on a thread of its own.
 */
struct uprobe_finder {
	/* A target runs code from a file for the first time. */
	void (*file_mapped)(struct uprobe_finder *finder, const struct mapped_file *file);

	/* The files that the targets had at the start have all been seen. */
	bool (*ready)(struct uprobe_finder *finder, struct error *error);

	/*
	 * The site's function will return to this offset. Returns false if that cannot be probed.
	 */
	bool (*caller_seen)(struct uprobe_finder *finder, const struct mapped_file *file,
			    u64 offset, u32 site);

	/* Returns false if something that the user asked for was never found. */
	bool (*check)(struct uprobe_finder *finder, struct error *error);

	void (*free)(struct uprobe_finder *finder);
};

/* `pids` are those of -p. Freeing the source frees all this, and the finder. */
struct uprobes *uprobes_new(struct uprobe_finder *finder, const pid_t *pids, size_t pid_count);
struct source *uprobes_source(struct uprobes *uprobes);

/* Copies the descriptor. The probe is armed at the start, or as the finder returns. */
void uprobes_add(struct uprobes *uprobes, int fd, const char *path, const struct uprobe *probe);

/* The finder calls this before slow work. */
void uprobes_take_time(struct uprobes *uprobes);
