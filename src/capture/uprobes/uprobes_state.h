/* Shared by the files behind capture/uprobes/uprobes.h. */
#pragma once

#include "capture/bpf/kernel.h"
#include "capture/uprobes/guard.h"
#include "capture/uprobes/uprobes.h"

enum survey {
	SURVEY_NOTHING,
	SURVEY_DATA,
	SURVEY_ODD_CODE, /* too: what is not a plain mapping of a plain file */
	SURVEY_ALL_CODE,
};

struct uprobes {
	struct source source;
	struct image_subscriber subscriber;
	struct images *images;
	struct uprobe_finder *finder;
	struct uprobe_arming *arming;
	struct kernel *kernel;
	bool has_exited_leader; /* among the targets of -p */
	bool has_only_command;
	bool uses_links;
	bool follows_children;
	u64 begun_at;
	u64 tidied_at;

	struct probed_file **files;
	size_t file_count;
	u32 files_numbered;
	int probed_ranges; /* the map */

	struct uprobe_set **sets;
	size_t set_count;
	u64 armed_at;

	struct site_table *sites;
	struct guard guard;
	enum survey due_survey; /* of all targets */

	pid_t *relatives; /* see check_relatives() */
	size_t relative_count;

	struct error first_miss;
	u64 miss_count; /* grows after the first is written, as another thread reads both */
	struct error first_harm;
	bool has_harmed; /* likewise */
};

/* In uprobes.c. */
bool arm_new_sets(struct uprobes *uprobes, struct error *error);

/* In probed_files.c. */
struct probed_file *find_probed_file(const struct uprobes *uprobes, const struct file_id *id);
void identify_probed_files(struct uprobes *uprobes);
void drop_files_without_probes(struct uprobes *uprobes);
void free_probed_file(struct probed_file *file);

/* Tells the hooks and the guard of a set that is about to be armed. */
bool announce_set(struct uprobes *uprobes, const struct uprobe_set *set, struct error *error);

/* The file behind this descriptor may be one that is probed, and have been written over. */
void check_for_overwriting(struct uprobes *uprobes, int fd);

/* Returns false while the kernel still has the probes of an earlier version of the file. */
bool clear_way_for(struct uprobes *uprobes, const struct probed_file *file);

/* Lets go of the files that have no probes, or that nothing will run again. */
void retire_files(struct uprobes *uprobes);

/* In survey.c. */
bool process_maps_file(pid_t pid, const struct probed_file *file);

/* Waits, briefly, while one of these processes runs with the file of a set mapped as data. */
void await_data_readers(struct uprobes *uprobes, const pid_t *pids, size_t pid_count,
			struct uprobe_set **sets, size_t count);

/* Restores what a process has mapped as data, and says where its probes cannot fire. */
void survey_process(struct uprobes *uprobes, pid_t pid, enum survey depth);
void survey_targets(struct uprobes *uprobes);

/* Once the kernel is rid of its probes. */
void restore_after_overwriting(struct uprobes *uprobes, const struct probed_file *file);

enum obstruction {
	OBSTRUCTED_MOVED,
	OBSTRUCTED_SHARED,
	OBSTRUCTED_WRITABLE,
	OBSTRUCTED_LEADER_EXITED,
	OBSTRUCTED_COPIED_UP,
	OBSTRUCTED_WAS_DATA,
};

/* Before the first breakpoint, as a target may copy that at once. Sets errno if it fails. */
bool prepare_guard(struct uprobes *uprobes);

void report_obstruction(struct uprobes *uprobes, struct probed_file *file, pid_t pid,
			enum obstruction obstruction);
void take_guard_reports(struct uprobes *uprobes);

/* In uprobe_notices.c. */
void answer_uprobe_notice(struct image_subscriber *subscriber, const struct image_notice *notice);
void tidy_uprobes(struct image_subscriber *subscriber);

/* From now on; children are also wanted for a while after sets are armed. */
void choose_notices(struct uprobes *uprobes);
