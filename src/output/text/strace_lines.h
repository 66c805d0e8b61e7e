/* The frame of strace's lines: where each goes, how it starts, and which is still open. */
#pragma once

#include "event/fields.h"
#include "event/per_thread.h"
#include "event/warnings.h"
#include "output/stack_cache.h"
#include "output/text/strace_text.h"
#include "output/text/thread_files.h"

struct thread_line {
	bool is_open; /* its call's line lacks its end */
	u8 arguments_left;
	u8 abi; /* of its last call */
	bool in_x32;
	u32 width;
};

struct lines {
	struct sink sink;
	const struct strace_text_options *options;
	struct text_writer text;
	struct palette palette;
	struct per_thread threads;
	struct stack_cache stacks;
	struct stream *stream; /* of the current line */
	struct thread_files *files;
	bool to_stderr;
	bool pids_shown;
	bool dumps;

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

/* Makes a sink of a new printer whose first member is `lines`. Finishing it frees the printer. */
struct sink *lines_init(struct lines *lines, const struct strace_text_options *options,
			struct stream *stream,
			void (*take)(struct sink *sink, const struct event *event));

static inline struct thread_line *line_of(struct lines *lines, const struct thread *thread)
{
	return per_thread_notes(&lines->threads, thread, sizeof(struct thread_line));
}

/* Starts a line, after marking an open one as unfinished. */
void line_begin(struct lines *lines, const struct event *event, struct line_origin origin);

/* Those of -t, -r, -n and -i. */
void line_add_columns(struct lines *lines, const struct event *event, struct line_origin origin);

/* Leaves the line open for the rest of the thread's call. */
void line_suspend(struct lines *lines, const struct thread *thread);

/* Goes on with the thread's line, if it is still open. */
bool line_continue(struct lines *lines, const struct thread *thread);

static inline size_t line_width(const struct lines *lines)
{
	return stream_position(lines->stream) - lines->line_start - lines->text.invisible;
}

void line_pad_to_result(struct lines *lines);
void line_end(struct lines *lines);

/* The same, and adds the lines that go below the event's: a call's data, and the backtrace. */
void line_end_event(struct lines *lines, const struct event *event);

bool lines_show_exit(const struct lines *lines, const struct event *event);

/* SECONDS.FRACTION, with the seconds filled to `width`. */
void add_seconds(struct buffer *buffer, u64 nanoseconds, unsigned int width, unsigned int decimals);

/* A message of spoor's own, on stderr. It never splits a line. */
void lines_notice(struct lines *lines, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A warning of a probe has no moment. It goes to stderr, before a live trace and after a recorded
 * one. */
static inline bool lines_show_event(const struct event *event)
{
	return !event_is_framing(event) &&
	       (event->kind != EVENT_WARNING || event->warning.topic != PROBE_TOPIC);
}
