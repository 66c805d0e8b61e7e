/* Shared by the files behind capture/uprobes/uprobes.h. Each calls only those listed before it. */
#pragma once

#include "capture/bpf/kernel.h"
#include "capture/uprobes/guard.h"
#include "capture/uprobes/uprobes.h"

enum check_depth {
	CHECK_NOTHING,
	CHECK_DATA,
	CHECK_ODD_CODE, /* also what is not a plain mapping of a plain file */
	CHECK_ALL_CODE,
};

struct uprobes {
	struct source source;
	struct image_subscriber subscriber;
	struct images *images;
	struct uprobe_finder *finder;
	struct uprobe_arming *arming;
	struct kernel *kernel;
	const struct targets *targets;
	bool has_exited_leader; /* among the targets of -p */
	bool uses_links;
	bool follows_children;
	u64 begun_at;
	u64 tidied_at;

	struct probed_file **files;
	size_t file_count;
	u32 files_numbered;

	u64 armed_at;

	struct site_table *sites;
	struct guard guard;
	enum check_depth due_check; /* of all targets */

	pid_t *relatives; /* see check_relatives() */
	size_t relative_count;

	struct error first_miss;
	u64 miss_count; /* grows after the first is written, as another thread reads both */
	_Atomic u64 misses_reported;
	struct error first_exposure;
	bool has_exposed; /* likewise */
};

enum obstruction {
	OBSTRUCTED_MOVED,
	OBSTRUCTED_SHARED,
	OBSTRUCTED_WRITABLE,
	OBSTRUCTED_LEADER_EXITED,
	OBSTRUCTED_COPIED_UP,
	OBSTRUCTED_WAS_DATA,
};

/* In uprobe_warnings.c. A report tells the user at once, and goes into the stream too. */
void report_miss(struct uprobes *uprobes, const char *text);
void report_obstruction(struct uprobes *uprobes, struct probed_file *file, pid_t pid,
			enum obstruction obstruction);
void report_failure(struct uprobes *uprobes, pid_t pid, int code);
void take_guard_reports(struct uprobes *uprobes);
bool check_misses(struct uprobes *uprobes, struct error *error);

/* In mapping_checks.c. */
bool process_maps_file(pid_t pid, const struct probed_file *file);

/* Whether a system call at the address may be the file's. i386 code makes them in the vDSO. */
bool call_came_from(pid_t pid, const struct probed_file *file, u64 address);

/* Waits while the process runs with one of the files mapped as data. It sets a `deadline` of 0. */
void await_data_readers(struct uprobes *uprobes, pid_t pid, struct probed_file **files,
			size_t count, u64 *deadline);

/* Before the first breakpoint, as a target may copy that at once. */
bool prepare_guard(struct uprobes *uprobes, struct error *error);

/* Restores what a process has mapped as data, and says where its probes cannot fire. */
void check_mappings(struct uprobes *uprobes, pid_t pid, enum check_depth depth);
void check_all_mappings(struct uprobes *uprobes);

/* Once the kernel is rid of its probes. */
void restore_after_overwriting(struct uprobes *uprobes, const struct probed_file *file);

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
bool await_old_probes(struct uprobes *uprobes, const struct probed_file *file);

/* Lets go of the files that have no probes, or that nothing will run again. */
void retire_files(struct uprobes *uprobes);

/* In uprobe_sets.c. */
bool arm_new_sets(struct uprobes *uprobes, struct error *error);

/* For a while after sets are armed, each child is armed again, and so its notice is chosen. */
bool is_settling(const struct uprobes *uprobes);
void choose_notices(struct uprobes *uprobes);

/* In uprobe_notices.c. */
void answer_uprobe_notice(struct image_subscriber *subscriber, const struct image_notice *notice);
void tidy_uprobes(struct image_subscriber *subscriber);
