#include "output/text/strace_lines.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/program_name.h"
#include "base/time_units.h"
#include "event/names.h"
#include "output/text/data_dump.h"
#include "output/text/schedule_text.h"
#include "output/text/stack_text.h"
#include "output/text/vcpu_text.h"

#define PID_WIDTH 5

static void release_notices(struct lines *lines)
{
	if (lines->to_stderr)
		buffer_add(&lines->stream->buffer, lines->notices.bytes, lines->notices.size);
	else
		fwrite(lines->notices.bytes, 1, lines->notices.size, stderr);
	lines->notices.size = 0;
}

void lines_notice(struct lines *lines, const char *format, ...)
{
	char message[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	buffer_printf(&lines->notices, "%s: %s\n", program_name(), message);
	if (!lines->to_stderr || !lines->open_tid)
		release_notices(lines);
}

static bool flush(struct sink *sink)
{
	struct lines *lines = container_of(sink, struct lines, sink);

	return lines->files ? thread_files_flush(lines->files) : stream_flush(lines->stream);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct lines *lines = container_of(sink, struct lines, sink);

	if (lines->notices.size)
		release_notices(lines);

	bool ok = !lines->files || thread_files_close(lines->files, error);

	buffer_free(&lines->notices);
	buffer_free(&lines->threads.notes);
	stack_cache_free(&lines->stacks);
	free(lines);
	return ok;
}

struct sink *lines_init(struct lines *lines, const struct strace_text_options *options,
			struct stream *stream,
			void (*take)(struct sink *sink, const struct event *event))
{
	*lines = (struct lines){
		.sink = { take, flush, finish },
		.options = options,
		.stream = stream,
		.files = options->file_prefix
				 ? thread_files_new(options->file_prefix, options->append)
				 : NULL,
		.to_stderr = !options->file_prefix && !stream->name && stream->fd == STDERR_FILENO,
		.pids_shown = options->always_pids,
		.dumps = !number_set_is_empty(&options->dumped_reads) ||
			 !number_set_is_empty(&options->dumped_writes),
		.cached_second = -1,
	};
	text_writer_init(&lines->text, &options->style);
	lines->text.buffer = &stream->buffer;
	if (options->style.colour) {
		palette_init(&lines->palette, getenv("STRACE_COLORS"));
		lines->text.palette = &lines->palette;
	}
	return &lines->sink;
}

static void add_fraction(struct buffer *buffer, u64 nanoseconds, unsigned int decimals)
{
	u64 fraction = nanoseconds % NS_PER_SECOND;

	if (!decimals)
		return;
	for (unsigned int i = decimals; i < 9; i += 3)
		fraction /= 1000;
	buffer_add_char(buffer, '.');
	buffer_add_padded(buffer, fraction, decimals, '0');
}

void add_seconds(struct buffer *buffer, u64 nanoseconds, unsigned int width, unsigned int decimals)
{
	buffer_add_padded(buffer, nanoseconds / NS_PER_SECOND, width, ' ');
	add_fraction(buffer, nanoseconds, decimals);
}

static void add_clock(struct lines *lines, struct buffer *buffer, u64 now)
{
	const struct strace_text_options *options = lines->options;
	time_t second = (time_t)(now / NS_PER_SECOND);
	struct tm parts;

	if (options->clock == CLOCK_UNIX) {
		add_seconds(buffer, now, 0, options->clock_decimals);
	} else {
		if (second != lines->cached_second && localtime_r(&second, &parts))
			strftime(lines->cached_clock, sizeof(lines->cached_clock), "%T", &parts);
		lines->cached_second = second;
		buffer_add_text(buffer, lines->cached_clock);
		add_fraction(buffer, now, options->clock_decimals);
	}
	buffer_add_char(buffer, ' ');
}

static void add_relative_time(struct lines *lines, struct buffer *buffer, u64 time)
{
	bool in_brackets = lines->options->clock != CLOCK_NOT_SHOWN;
	u64 previous = lines->previous_time ?: time;

	if (in_brackets)
		buffer_add_text(buffer, "(+");
	/* A call that was held back for a filter can have started before the last line. */
	add_seconds(buffer, time > previous ? time - previous : 0, 6,
		    lines->options->relative_time.decimals);
	buffer_add_text(buffer, in_brackets ? ") " : " ");
	lines->previous_time = time > previous ? time : previous;
}

static void add_pid(struct lines *lines, struct buffer *buffer, const struct thread *thread)
{
	bool named = lines->text.style.comm_of;
	bool in_brackets = lines->to_stderr && !lines->options->bare_pids;
	size_t start = buffer->size;

	if (in_brackets)
		buffer_add_text(buffer, "[pid ");
	buffer_add_padded(buffer, thread->tid, in_brackets ? PID_WIDTH : 0, ' ');
	text_writer_add_inner_id(&lines->text, thread);
	if (named)
		text_writer_add_comm(&lines->text, thread->comm);
	if (in_brackets)
		buffer_add_char(buffer, ']');
	do
		buffer_add_char(buffer, ' ');
	while (buffer->size - start <= PID_WIDTH && !named);
}

static void choose_file(struct lines *lines, const struct thread *thread)
{
	lines->stream = thread_files_get(lines->files, thread->tid);
	lines->text.buffer = &lines->stream->buffer;
}

void line_begin(struct lines *lines, const struct event *event, struct line_origin origin)
{
	const struct thread *thread = event->thread;
	struct thread_line *line = line_of(lines, thread);

	if (lines->files) {
		choose_file(lines, thread);
		lines->open_tid = line->is_open ? thread->tid : 0;
	}
	if (lines->open_tid) {
		buffer_add_text(lines->text.buffer, " <unfinished ...>");
		line_end(lines);
	}
	line->is_open = false;

	struct buffer *buffer = lines->text.buffer;

	lines->line_start = stream_position(lines->stream);
	lines->text.invisible = 0;
	if (event->thread_count > 1 && !lines->to_stderr && !lines->files)
		lines->pids_shown = true;
	if (lines->pids_shown || (event->thread_count > 1 && lines->to_stderr))
		add_pid(lines, buffer, thread);
	line_add_columns(lines, event, origin);
}

static void add_call_number(struct buffer *buffer, u32 number, u32 abi)
{
	if (number == UINT32_MAX)
		buffer_add_text(buffer, "[???] ");
	else
		buffer_printf(buffer, "[%4llu] ", abi_is_32_bit(abi) ? number : (u64)(s32)number);
}

void line_add_columns(struct lines *lines, const struct event *event, struct line_origin origin)
{
	const struct thread *thread = event->thread;
	const struct strace_text_options *options = lines->options;
	struct buffer *buffer = lines->text.buffer;

	if (options->clock != CLOCK_NOT_SHOWN)
		add_clock(lines, buffer,
			  unix_time_of(event->definitions, options->realtime_offset, origin.time));
	if (options->relative_time.shown)
		add_relative_time(lines, buffer, origin.time);
	if (options->call_numbers)
		add_call_number(
			buffer,
			(event->kind == EVENT_SUPERSEDED ? event->successor : thread)->last_call,
			line_of(lines, thread)->abi);
	if (options->instruction_pointers) {
		const struct thread_line *line = line_of(lines, thread);
		int digits = line->in_x32 || abi_is_32_bit(line->abi) ? 8 : 16;

		if (origin.instruction_pointer)
			buffer_printf(buffer, "[%0*llx] ", digits, origin.instruction_pointer);
		else
			buffer_printf(buffer, "[%.*s] ", digits, "????????????????");
	}
}

void line_suspend(struct lines *lines, const struct thread *thread)
{
	struct thread_line *line = line_of(lines, thread);

	lines->open_tid = thread->tid;
	line->is_open = true;
	line->width = line_width(lines);
}

bool line_continue(struct lines *lines, const struct thread *thread)
{
	struct thread_line *line = line_of(lines, thread);

	if (!line->is_open || (!lines->files && lines->open_tid != thread->tid))
		return false;
	if (lines->files)
		choose_file(lines, thread);
	line->is_open = false;
	lines->line_start = stream_position(lines->stream) - line->width;
	lines->text.invisible = 0;
	return true;
}

void line_pad_to_result(struct lines *lines)
{
	size_t width = line_width(lines);
	size_t column = lines->options->result_column;

	buffer_repeat(lines->text.buffer, ' ', column > width ? column - width : 1);
}

void line_end(struct lines *lines)
{
	text_writer_tone(&lines->text, COLOUR_NONE);
	buffer_add_char(lines->text.buffer, '\n');
	lines->open_tid = 0;
	if (lines->notices.size)
		release_notices(lines);
	stream_flush_if_full(lines->stream);
}

void line_end_event(struct lines *lines, const struct event *event)
{
	const struct strace_text_options *options = lines->options;
	bool is_call = event->kind == EVENT_CALL_END;

	if (is_call && options->run_times)
		add_run_times_text(lines->text.buffer, event);
	line_end(lines);
	if (is_call && lines->dumps && event->call->exit)
		add_data_dump(lines->text.buffer, event->call, &options->dumped_reads,
			      &options->dumped_writes);
	if (is_call && options->vcpus == VCPU_STATE)
		add_vcpu_states(&lines->text, event->call);
	if (!options->hides_stacks)
		add_stack_text(lines->text.buffer, &lines->stacks, event);
}

bool lines_show_exit(const struct lines *lines, const struct event *event)
{
	int status = (int)event->exit_status;

	return WIFSIGNALED(status)
		       ? lines->options->signals >> (WTERMSIG(status) - 1) % SIGNAL_COUNT & 1
		       : !(lines->options->quiet & QUIET_EXIT);
}
