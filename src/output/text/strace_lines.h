/* The frame of strace's lines: where each goes, how it starts, and which is still open. */
#pragma once

#include "output/text/repeats.h"
#include "output/text/strace_text.h"
#include "output/text/thread_files.h"

struct lines {
	const struct strace_text_options *options;
	struct text_writer text;
	struct repeats *repeats;
	struct stream *stream; /* of the current line */
	struct thread_files *files;
	bool to_stderr;
	bool pids_shown;

	u32 open_tid; /* whose call's line lacks its end, or 0 */
	size_t line_start;
	u64 previous_time;
	struct buffer notices; /* for stderr, between lines */

	s64 cached_second;
	char cached_clock[16];
};

/* Where a line is from. */
struct line_origin {
	u64 time;
	u64 instruction_pointer; /* 0 if unknown */
};

void lines_init(struct lines *lines, const struct strace_text_options *options,
		struct stream *stream);
bool lines_flush(struct lines *lines);
bool lines_finish(struct lines *lines, struct error *error);

/* Starts a line, after marking an open one as unfinished. */
void line_begin(struct lines *lines, const struct event *event, struct line_origin origin);

/* Those of -t, -r, -n and -i. */
void line_add_columns(struct lines *lines, const struct thread *thread, struct line_origin origin);

/* Leaves the line open for the rest of the thread's call. */
void line_suspend(struct lines *lines, struct thread *thread);

/* Goes on with the thread's line, if it is still open. */
bool line_continue(struct lines *lines, struct thread *thread);

static inline size_t line_width(const struct lines *lines)
{
	return stream_position(lines->stream) - lines->line_start - lines->text.invisible;
}

void line_pad_to_result(struct lines *lines);
void line_end(struct lines *lines);
void line_add_stack(struct lines *lines, const struct event *event);

bool lines_show_exit(const struct lines *lines, const struct event *event);

/* SECONDS.FRACTION, with the seconds filled to `width`. */
void add_seconds(struct buffer *buffer, u64 nanoseconds, unsigned int width, unsigned int decimals);

/* A message of spoor's own, on stderr. It never splits a line. */
void lines_notice(struct lines *lines, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
