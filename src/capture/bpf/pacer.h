/* The reader's side of abi/pacing.h, for either back end. */
#pragma once

#include <pthread.h>

#include "abi/pacing.h"
#include "capture/bpf/kernel.h"

struct pacer;

struct pacer *pacer_new(struct kernel *kernel, enum when_full when_full);
void pacer_free(struct pacer *pacer);

/*
 * Until pacer_release_reader(), this thread is raised above real-time targets that pause. Sets
 * errno if it fails.
 */
bool pacer_watch_reader(struct pacer *pacer, pthread_t reader);
void pacer_release_reader(struct pacer *pacer);

/* The reader calls this first, so that the targets can see what it is doing. */
void pacer_introduce_reader(struct pacer *pacer);

/* The reader calls it at least after each batch. It ends the pauses once no ring is crowded. */
void pacer_note_progress(struct pacer *pacer, const struct merger *merger);

/* Why the reader leaves the rings alone for now, or 0. Nobody pauses while it is stalled. */
void pacer_set_hindrance(struct pacer *pacer, enum loss_cause cause, bool is_stalled);

/* A set of enum loss_cause. */
u32 pacer_loss_causes(const struct pacer *pacer);

/* Of all threads together, in nanoseconds. */
u64 pacer_time_paused(const struct pacer *pacer);
