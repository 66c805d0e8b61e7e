/* One line an event: its time from the start, its duration, its thread, and what it was. */
#pragma once

#include "output/text/strace_text.h"

/* Keeps the pointers. With a `start` of 0, times count from the first event. */
struct sink *timed_text_new(const struct strace_text_options *options, u64 start,
			    struct stream *stream);
