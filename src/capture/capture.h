/* Captures what the targets do, as one stream of records in time order. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "abi/ring.h"
#include "abi/totals.h"
#include "base/buffer.h"
#include "base/error.h"
#include "capture/bpf/obstacles.h"
#include "capture/injection.h"
#include "capture/interrupts.h"
#include "capture/process/command.h"
#include "capture/source.h"
#include "event/warnings.h"

enum backend_kind {
	BACKEND_ANY,
	BACKEND_BPF,
	BACKEND_PTRACE
};

enum when_full {
	WHEN_FULL_WAIT,
	WHEN_FULL_DROP
};

/* What an interrupt means while the command runs. */
enum interrupt_response {
	RESPONSE_SEE_IT_END, /* it gets the signal, and is traced a little longer */
	RESPONSE_DETACH_AND_PASS_ON,
	RESPONSE_DETACH,
	RESPONSE_NONE,
};

struct capture_options {
	enum backend_kind backend;
	const struct fetch_program *program;
	struct btf_reader *btf;	 /* for BPF; capture_open() frees it */
	struct source **sources; /* they outlive the capture */
	size_t source_count;
	enum scope scope;
	enum follow follow;
	bool skips_descendants; /* those that a target has already */
	const char *cgroup;
	u32 ring_size; /* of each CPU; 0 for the default */
	enum when_full when_full;
	u64 shortest_call;
	u64 signals;	       /* bit n - 1 selects signal n */
	bool detaches_at_exec; /* but not at the one that starts the command */
	bool kills_targets;    /* when it ends, or spoor does */
	bool marks_foreign_pids;
	bool counts_only;
	bool hides_times; /* so calls may share one */
	bool measures_cpu_time;

	/* For ptrace. */
	struct injections *injections; /* or NULL */
	struct call_selector *selector;

	/* These end the capture. The caller has blocked them. */
	sigset_t interrupts;
	enum interrupt_response interrupt_response;
	bool leaves_terminal_to_command; /* so Ctrl-C is the command's alone */

	/* Tells the user at once, from any thread. It must not wait. */
	bool (*notify)(const char *text);
};

struct capture;

/* Loads and arms the kernel programs. If the kernel will not have them, `obstacle` says why. */
struct capture *capture_open(const struct capture_options *options, struct obstacle *obstacle,
			     struct error *error);
void capture_close(struct capture *capture);

/* Targets are added before the arming. A command is traced from its execve on. */
void capture_add_process(struct capture *capture, pid_t pid);
bool capture_add_command(struct capture *capture, struct command *command,
			 enum command_entrance entrance, struct error *error);

/* Traces the targets, and starts the sources. It goes on without some of them, but not all. */
bool capture_arm(struct capture *capture, struct error *error);

/* Why the process that was added as the `index`th is left out; or NULL. */
const struct error *capture_refusal(const struct capture *capture, size_t index);

/* What to add to a record's time for the Unix time, until the stream defines a change. */
s64 capture_realtime_offset(const struct capture *capture);

/* It ends by itself when the targets are gone; in a wide scope, when the command is. */
bool capture_start(struct capture *capture, struct error *error);

/* Replaces `batch` with the next records, or empties it after a pause. Returns false at the end. */
bool capture_next(struct capture *capture, struct buffer *batch);

/* Ends the capture, drops what has not been taken, and waits until the hooks are gone. */
void capture_stop(struct capture *capture);

/* These three are for any thread. */

/* Readable once nothing more is captured. From then on, the interrupts are the caller's to take. */
int capture_end_notifier(const struct capture *capture);

/* Of the records that have not been taken. */
u64 capture_bytes_left(const struct capture *capture);

/* Drops them, so that capture_next() comes to its end. */
void capture_skip_rest(struct capture *capture);

/* The rest is for after the end. */

/* Those that came while it ran. */
struct interrupts capture_interrupts(const struct capture *capture);

/* Whether it ended before the targets did. */
bool capture_has_targets(const struct capture *capture);

/* Whether it has left the command to itself at an execve. */
bool capture_has_left_command(const struct capture *capture);

/* Gives what was counted in the kernel, in any number of parts. */
void capture_give_totals(const struct capture *capture, totals_function *take, void *context);

/* The calls that began before tracing, and so have only a part of their time counted. */
u64 capture_calls_without_start(const struct capture *capture);

/* Fails if memory that an injection should have changed was not there. */
bool capture_check_pokes(const struct capture *capture, struct error *error);

/* How long threads paused for spoor, all together. */
u64 capture_time_paused(const struct capture *capture);

/* Why the backlog was full, and the remedy; or NULL if it never was. */
const char *capture_backlog_trouble(const struct capture *capture);

/* Of what may be missing, and why, unless the user has been told. The stream has them all. */
const struct warnings *capture_warnings(const struct capture *capture);
