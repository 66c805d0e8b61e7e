/*
 * The one service that knows which code the targets have mapped, and the only one that holds a
 * thread. Whoever needs to know subscribes to it; it is a source, and costs what they ask for.
 *
 * A subscriber is told of the processes that run at the start, and then of each file that is new by
 * its id or its name. The thread that maps such a file waits until all have returned, as long as
 * they make progress (bpf/holds.h). It never waits for a file that has been seen.
 */
#pragma once

#include "capture/capture.h"
#include "capture/images/image.h"

struct images;

/* Any step may be NULL. They run during the start, and then on one thread, the watcher. */
struct image_subscriber {
	/* A target that was running at the start. */
	void (*process_found)(struct image_subscriber *subscriber,
			      const struct process_images *process);

	/* `fd` is -1 if the file is gone already. Whoever has this step is sent notices. */
	void (*file_found)(struct image_subscriber *subscriber, const struct image *image, int fd);

	/* All that was running at the start has been found. */
	bool (*ready)(struct image_subscriber *subscriber, struct error *error);

	/* After any file_found() that it leads to. */
	void (*noticed)(struct image_subscriber *subscriber, const struct image_notice *notice);

	/* When there are no more notices for now, and at least ten times a second. */
	void (*idle)(struct image_subscriber *subscriber);
};

/* The service among the sources, to which it is added if need be. It is freed with them. */
struct images *images_of(struct capture_options *options);

/* Before the capture is opened. The subscriber outlives the capture. */
void images_subscribe(struct images *images, struct image_subscriber *subscriber);

/* Likewise: puts RECORD_MAPPINGs into the stream, for a source that refines them away. */
void images_record_mappings(struct images *images);

/* For that source: appends them for what a process has in a range now. */
void images_scan(struct images *images, pid_t pid, u64 start, u64 end, struct buffer *records);

/* It calls this for the descriptor of each. */
void images_release(struct images *images, int fd);

/* The rest is for subscribers, once the service has started. */

const struct file_identifier *images_identifier(const struct images *images);
struct image_control *images_control(const struct images *images);

/* Bits by enum notice_kind, of those about processes: which are sent, and which hold the thread. */
void images_choose_notices(struct images *images, u32 wanted, u32 held);

/* From a source's `start`, if threads will be held while many sites are armed. */
void images_expect_many_holds(struct images *images);

/* Whether the thread of the notice that is being answered may have gone on already. */
bool images_thread_went_on(const struct images *images);

/* Whether a thread is waiting for the watcher now. */
bool images_thread_is_held(const struct images *images, pid_t tid);

/* Before work that takes long, so that it does not have the CPU to itself. */
void images_lower_priority(struct images *images);

/* Whether the subscriber may block on somebody whom the held threads are holding up. */
void images_allow_pause(struct images *images, bool allowed);

/* Pauses them for the rest of this answer (images/pauser.h). False if the capture is over. */
bool images_demand_pause(struct images *images);

/* Each file is reported once more when it is next mapped. */
void images_forget_files(struct images *images);
