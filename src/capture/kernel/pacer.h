/* The reader's side of abi/pacing.h. */
#pragma once

#include <pthread.h>

#include "capture/kernel/kernel.h"

struct pacer;

/* For the main thread. Returns NULL and sets errno if it fails. */
struct pacer *pacer_new(struct kernel *kernel);
void pacer_free(struct pacer *pacer);

/* Until pacer_release_reader(), this thread is raised above real-time targets that pause. */
bool pacer_watch_reader(struct pacer *pacer, pthread_t reader);
void pacer_release_reader(struct pacer *pacer);

/* The reader calls it at least after each batch. It ends the pauses once no ring is crowded. */
void pacer_note_progress(struct pacer *pacer, const struct merger *merger);

/* Completes "lost 5 events ", or is NULL if every thread paused that could. */
const char *pacer_loss_cause(const struct pacer *pacer);
