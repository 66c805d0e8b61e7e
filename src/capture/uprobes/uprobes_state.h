/* Shared by the files behind capture/uprobes/uprobes.h. */
#pragma once

#include <pthread.h>

#include "base/id_map.h"
#include "capture/kernel/kernel.h"
#include "capture/uprobes/thread_pause.h"
#include "capture/uprobes/uprobes.h"

struct uprobes {
	struct source source;
	struct uprobe_finder *finder;
	struct uprobe_arming *arming;
	struct kernel *kernel;
	const char *cgroup;
	bool has_headless_target; /* its first thread has ended */
	bool uses_links;
	bool follows_children;

	struct uprobe_set **sets;
	size_t set_count;
	size_t armed_count;
	u64 armed_at;
	struct id_map seen_files; /* by a hash of their struct file_version */

	struct uprobe_control *control;
	struct ring_buffer *notices;
	int holds;
	bool holds_after_calls;
	int stop_signal;
	pthread_t watcher;
	bool watching;

	const struct uprobe_notice *notice; /* that is being answered */
	bool released;
	struct paused_threads paused;
	pid_t *relatives; /* see check_relatives() */
	size_t relative_count;

	struct error first_miss;
	u64 miss_count; /* grows after the first is written, as another thread reads both */
};

bool arm_new_sets(struct uprobes *uprobes, struct error *error);

/* Shows the finder those that it has not seen. */
void look_at_files(struct uprobes *uprobes, const struct mapped_files *files);

/* Sets errno if it fails. */
bool start_watching(struct uprobes *uprobes);
void stop_watching(struct uprobes *uprobes);

/* From now on; children are also wanted for a while after sets are armed. */
void choose_notices(struct uprobes *uprobes);
