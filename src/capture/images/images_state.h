/* Shared by the files behind capture/images/images.h. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/hash_map.h"
#include "capture/images/images.h"
#include "capture/images/mapping_stream.h"
#include "capture/images/notices.h"
#include "capture/images/pauser.h"

#define PROCESS_NOTICES (1U << NOTICE_CHILD | 1U << NOTICE_UNFOLLOWED_CHILD)
#define OTHER_NOTICES \
	(1U << NOTICE_CODE | 1U << NOTICE_EXEC | 1U << NOTICE_CGROUP_JOIN | 1U << NOTICE_CALLER)

struct images {
	struct source source;
	struct image_subscriber **subscribers;
	size_t subscriber_count;
	struct image_settings settings;
	const struct kernel *kernel;
	const struct targets *targets;
	struct file_identifier identifier;
	struct mapping_stream stream;

	struct hash_map seen_files; /* by a hash of their id and path */
	struct notices notices;
	u32 wanted; /* as the subscribers have chosen */
	u32 held;
	bool holds_threads;
	pid_t bare_process;
	const struct image_notice *notice; /* that is being answered */
	struct buffer path;
	u64 lost_notices; /* that have been made up for */

	pthread_t watcher;
	sem_t has_begun;
	clockid_t watcher_clock;
	int stop_signal;
	bool is_watching;
	u64 stopped_at;
	u64 given_up_before_stop; /* the latest time that a thread had */

	/* The thread that drains the rings watches the watcher. */
	struct pauser pauser;
	bool allows_pause;
	bool demands_pause;
	u64 watcher_time; /* on a CPU */
	u64 watcher_ran_at;
};

#define FOR_EACH_SUBSCRIBER(images, subscriber, step)                               \
	for (struct image_subscriber **next = (images)->subscribers, *(subscriber); \
	     next < (images)->subscribers + (images)->subscriber_count; next++)     \
		if (((subscriber) = *next)->step)

/* Shows the subscribers those files of a process that they have not seen. False if one is gone. */
bool look_at_files(struct images *images, const struct process_images *process);

/* Tells the hooks which notices are wanted, and which hold the thread. */
void apply_notice_choice(struct images *images);

/* Sets errno if it fails. */
bool start_watcher(struct images *images);
void stop_watcher(struct images *images);

void answer_notice(void *context, const struct image_notice *notice);

/* Pauses the held threads if the watcher is stuck behind them. */
void watch_watcher(struct images *images, u64 now);
