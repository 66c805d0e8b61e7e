/*
 * Answers interrupts from the end of a capture until its output is closed, which can take for ever.
 * If spoor is not done within a second of one, it says how much is left. The next ends spoor.
 */
#pragma once

#include "capture/capture.h"

struct output_watch_options {
	sigset_t interrupts;
	bool is_quiet;
	bool skips_rest; /* without asking, as the trace is only scrolling by on a terminal */
};

struct output_watch_result {
	int signal;	   /* the latest interrupt, or 0 */
	u64 bytes_skipped; /* of records */
};

/* For the thread that writes the output. There is one watch at a time. */
void output_watch_start(struct capture *capture, const struct output_watch_options *options);

/* It may be called again, or without a start. */
struct output_watch_result output_watch_stop(void);
