/* Does under ptrace what bpf/mark_hooks.h does. It is shared with the tracer's process. */
#pragma once

#include "capture/marks/marker_file.h"
#include "capture/ptrace/steps.h"

struct mark_watch;

/* Sets errno if it fails. */
struct mark_watch *mark_watch_new(const struct fetch_program *program,
				  const struct marker_file *marker, int doorbell,
				  struct mark_state **state);
void mark_watch_free(struct mark_watch *watch);

/* For the tracer. */
void mark_watch_take_stop(struct mark_watch *watch, const struct stop *stop,
			  struct buffer *records);

/* For the reader. Returns false if there is none. */
bool mark_watch_next_request(struct mark_watch *watch, struct mark_request *request);
