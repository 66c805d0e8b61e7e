/*
 * Shared by the files behind capture/capture.h. capture.c is the reader's side. drainer.c is the
 * thread that drains the rings, and decides when the capture is over; stream.c is one pass of it.
 */
#pragma once

#include <poll.h>

#include "capture/backend.h"
#include "capture/backlog.h"
#include "capture/clock_watch.h"
#include "capture/progress.h"

enum {
	WAKE_DOORBELL,
	WAKE_ORDER, /* a semaphore: the first order is to start, and the next to stop */
	WAKE_INTERRUPT,
	WAKE_COMMAND_EXIT,
	WAKE_COUNT
};

/* Of warnings. The back end's come first. */
enum topic {
	TOPIC_BACKLOG = BACKEND_CHECK_COUNT,
	TOPIC_DESCRIPTORS,
	TOPIC_FIRST_SOURCE
};

struct capture {
	struct capture_options options;
	struct backend *backend;
	u64 opened;
	s64 first_realtime_offset;
	size_t sources_started;
	bool is_armed;

	pthread_t drainer;
	bool draining;
	struct pollfd wakers[WAKE_COUNT];
	int end_notifier;
	u64 swept;
	bool is_ending;
	u64 cutoff;		 /* where the stream ends, if targets run on; else 0 */
	struct command *command; /* while it runs */
	bool command_ended;
	struct exit_record reaping;
	struct interrupts interrupts;

	struct merger *merger;
	struct buffer batch;
	struct backlog *backlog;
	bool backlog_is_full;
	char *backlog_trouble;	/* from when it first was */
	struct progress output; /* of the thread that takes from it */
	u64 tick_due;
	struct clock_watch clock;

	struct warnings warnings;
	u32 loss_causes; /* those that the stream has */
};

/* In drainer.c. */
void *run_drainer(void *capture);
void stop_sources(struct capture *capture);

/* In stream.c. False if a ring was in the middle of a record for too long, or the backlog is full.
 */
bool drain(struct capture *capture, u64 now, bool last);

/* At least after each batch; see abi/pacing.h. It ends the pauses once no ring is crowded. */
void note_progress(struct capture *capture);

/* Why the rings are left alone for now, or 0. Nobody pauses while the drainer is stalled. */
void set_delay_cause(struct capture *capture, enum loss_cause cause, bool is_stalled);

/* In stream_warnings.c. These append to the batch what it has not been told yet. */
void add_warning(struct capture *capture, u32 topic, bool last);
void add_loss_cause(struct capture *capture);
