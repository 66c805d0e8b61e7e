/* The source behind user probes: arms them in the targets, and again as those change. */
#pragma once

#include "capture/images/images.h"
#include "capture/uprobes/uprobe_arming.h"

struct uprobes;

/*
 * Says which probes a file needs, by calling uprobes_add(). It is called during the start, and
 * after that on the watcher of capture/images.
 */
struct uprobe_finder {
	/* A target runs code from a file for the first time. `fd` is -1 if that is gone. */
	void (*file_found)(struct uprobe_finder *finder, const struct image *image, int fd);

	/* The files that the targets had at the start have all been seen. */
	bool (*ready)(struct uprobe_finder *finder, struct error *error);

	/* The site's function will return to this offset. False if that cannot be probed. */
	bool (*caller_seen)(struct uprobe_finder *finder, const struct image *image, int fd,
			    u64 offset, u32 site);

	/* Tells the user at once. */
	void (*warn)(const char *text);

	/* Returns false if something that the user asked for was never found. */
	bool (*check)(struct uprobe_finder *finder, struct error *error);

	void (*free)(struct uprobe_finder *finder);
};

/* `pids` are those of -p. Freeing the source frees all this, and the finder. */
struct uprobes *uprobes_new(struct uprobe_finder *finder, struct images *images, const pid_t *pids,
			    size_t pid_count);
struct source *uprobes_source(struct uprobes *uprobes);

/* The same for each way to one version of a file. It copies the descriptor. */
struct probed_file *uprobes_file(struct uprobes *uprobes, int fd, const char *path);

/* The probe is armed at the start, or as the finder returns. */
void uprobes_add(struct uprobes *uprobes, struct probed_file *file, const struct uprobe *probe);

/* The finder calls this before slow work. */
void uprobes_take_time(struct uprobes *uprobes);

/* For the stream and the closing warning: why hits may be missing. */
void uprobes_note_miss(struct uprobes *uprobes, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
