#include "capture/marks/mark_calls.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/marks/cold_marks.h"
#include "capture/marks/mark_lane.h"
#include "capture/records.h"
#include "event/mark.h"
#include "event/mark_format.h"

/* The start of a line that is being written to the marker. */
struct line {
	struct line *next; /* of the same process */
	struct task_record writer;
	u64 descriptor;
	struct buffer text;
};

struct text {
	const char *bytes;
	size_t size;
};

static struct text after(struct text text, size_t size)
{
	return (struct text){ text.bytes + size, text.size - size };
}

/* Skips atrace's "X|PID|". Returns the letter, or 0 if the text does not start so. */
static char skip_atrace_prefix(struct text *text, bool allows_bare_end)
{
	size_t end = 2;

	if (text->size == 1 && *text->bytes == 'E' && allows_bare_end) {
		*text = after(*text, 1);
		return 'E';
	}
	if (text->size < 2 || text->bytes[1] != '|' || !is_one_of(*text->bytes, "BEC"))
		return 0;

	char letter = *text->bytes;

	while (end < text->size && isdigit((u8)text->bytes[end]))
		end++;
	if (end < text->size ? text->bytes[end] != '|' : letter != 'E')
		return 0;
	*text = after(*text, MIN(end + 1, text->size));
	return letter;
}

/* Takes "NAME|VALUE". Returns the mark's flags, or 0 if it is no counter. */
static u8 parse_counter(struct text *name, u64 *value)
{
	const char *bar = memrchr(name->bytes, '|', name->size);
	size_t size = bar ? name->bytes + name->size - bar - 1 : 0;
	char digits[48] = "", *end;
	u8 flags = MARK_COUNTER;

	if (!size || size >= sizeof(digits))
		return 0;
	memcpy(digits, bar + 1, size);
	errno = 0;
	*value = strtoll(digits, &end, 10);
	if (errno || end != digits + size) {
		double real = strtod(digits, &end);

		memcpy(value, &real, sizeof(real));
		flags |= MARK_REAL;
	}
	name->size = bar - name->bytes;
	return end == digits + size ? flags : 0;
}

static void add_text(struct buffer *batch, const struct task_record *task, struct text whole,
		     u8 flags, enum mark_origin origin)
{
	struct text name = { whole.bytes,
			     whole.size - (whole.size && whole.bytes[whole.size - 1] == '\n') };
	char letter = skip_atrace_prefix(&name, origin == ORIGIN_TRACE_MARKER);
	u64 value = 0;
	u8 kind = letter == 'B'		    ? MARK_BEGIN
		  : letter == 'E'	    ? MARK_END
		  : letter == 'C' && !flags ? parse_counter(&name, &value)
					    : MARK_MESSAGE;
	struct text text = kind == MARK_MESSAGE ? whole : name;

	add_mark_record(
		batch, task, kind | flags,
		(struct piece){ kind == MARK_MESSAGE ? 0 : value, text.size, PIECE_MARK_TEXT },
		text.bytes);
}

static void count_as_lost(struct mark_calls *calls, const struct entry_record *call)
{
	struct loss_record loss = { call->task, 1 };

	loss.task.head.flags = 0;
	add_loss_record(&calls->refined, loss, call->task.head.time);
}

static struct line *open_line(struct mark_calls *calls, const struct entry_record *call)
{
	struct line *first = hash_map_find(&calls->lines, call->task.head.pid), *line = first;

	while (line && line->descriptor != call->args[MARKING_DESCRIPTOR])
		line = line->next;
	if (!line) {
		line = allocate(1, sizeof(*line));
		*line = (struct line){ first, .descriptor = call->args[MARKING_DESCRIPTOR] };
		hash_map_put(&calls->lines, call->task.head.pid, line);
	}
	line->writer = call->task;
	return line;
}

static void end_line(struct mark_calls *calls, struct line *line, u8 flags)
{
	if (line->text.size == MARKING_SIZE_LIMIT)
		flags |= MARK_CUT;
	if (line->text.size || flags)
		add_text(&calls->refined, &line->writer,
			 (struct text){ buffer_text(&line->text), line->text.size }, flags,
			 ORIGIN_MARKER);
	line->text.size = 0;
}

/* `writer` may be NULL, for the thread that wrote last. */
static void end_lines_of(struct mark_calls *calls, u32 pid, const struct task_record *writer,
			 u64 time)
{
	for (struct line *line = hash_map_find(&calls->lines, pid), *next; line; line = next) {
		next = line->next;
		if (writer)
			line->writer = *writer;
		line->writer.head.time = time;
		end_line(calls, line, 0);
		buffer_free(&line->text);
		free(line);
	}
	hash_map_remove(&calls->lines, pid);
}

static void end_all_lines(struct mark_calls *calls, u64 time)
{
	size_t position = 0;

	for (const struct line *line; (line = hash_map_next(&calls->lines, &position));
	     position = 0)
		end_lines_of(calls, line->writer.head.pid, NULL, time);
}

static void add_lines(struct mark_calls *calls, const struct entry_record *call, struct text text,
		      u8 flags)
{
	struct line *line = open_line(calls, call);

	while (text.size) {
		const char *newline = memchr(text.bytes, '\n', text.size);
		size_t size = newline ? (size_t)(newline + 1 - text.bytes) : text.size;

		buffer_add(&line->text, text.bytes,
			   MIN(size, MARKING_SIZE_LIMIT - line->text.size));
		if (newline)
			end_line(calls, line, 0);
		text = after(text, size);
	}
	if (flags || call->number == ORIGIN_MARKER_CLOSED)
		end_line(calls, line, flags);
	if (flags)
		count_as_lost(calls, call);
}

/* Returns MARK_CUT or MARK_UNREADABLE if some are missing. */
static u8 gather_bytes(struct buffer *text, const struct entry_record *call)
{
	struct pieces pieces = pieces_of(&call->task.head, sizeof(*call));
	bool skips_vector = call->args[MARKING_VECTOR_LENGTH];
	u64 wanted = call->args[MARKING_SIZE];

	text->size = 0;
	for (const struct piece *piece = NULL; (piece = pieces_next(&pieces, piece));) {
		if (piece->kind != PIECE_MEMORY)
			continue;
		if (!skips_vector)
			buffer_add(text, piece_bytes(piece), MIN(piece->size, wanted - text->size));
		if (piece->hit_unreadable && text->size < wanted)
			return MARK_UNREADABLE;
		skips_vector = false;
	}
	return text->size < wanted ? MARK_CUT : 0;
}

/* Such as a stack. */
static void carry_other_pieces(struct buffer *batch, size_t mark, const struct entry_record *call)
{
	struct pieces pieces = pieces_of(&call->task.head, sizeof(*call));

	if (mark == batch->size ||
	    mark + ((const struct record *)(batch->bytes + mark))->size != batch->size)
		return;
	for (const struct piece *piece = NULL; (piece = pieces_next(&pieces, piece));) {
		if (piece->kind != PIECE_MEMORY)
			buffer_add(batch, piece, sizeof(*piece) + RECORD_ALIGN(piece->size));
	}
	end_record(batch, mark);
}

/* One that is not whole is counted as lost. */
static void take_entry(struct mark_calls *calls, const struct entry_record *call)
{
	const struct spoor_entry *entry = (const struct spoor_entry *)calls->text.bytes;

	if (calls->text.size < sizeof(*entry) || entry->size != calls->text.size - sizeof(*entry) ||
	    !add_entry_record(&calls->refined, &call->task, entry, (const char *)(entry + 1)))
		count_as_lost(calls, call);
}

static void take_call(struct mark_calls *calls, const struct entry_record *call)
{
	u8 flags = gather_bytes(&calls->text, call);

	if (call->number == ORIGIN_ENTRY)
		return take_entry(calls, call);
	if (flags == MARK_UNREADABLE && read_cold_mark(calls->cold_files, call, &calls->text))
		flags = 0;

	struct text text = { buffer_text(&calls->text), calls->text.size };
	size_t start = calls->refined.size;

	if (call->number >= ORIGIN_MARKER) {
		add_lines(calls, call, text, flags);
	} else {
		/* A length may well be the size of an array. */
		const char *end = memchr(text.bytes, '\0', text.size);

		if (end)
			text.size = end - text.bytes;
		else if (text.size == MARKING_SIZE_LIMIT)
			flags |= MARK_CUT;
		add_text(&calls->refined, &call->task, text, end ? 0 : flags, call->number);
	}
	carry_other_pieces(&calls->refined, start, call);
}

static bool ends_program(const struct record *record)
{
	return record->kind == RECORD_EXIT && !(record->flags & EXIT_REAPED) &&
	       (record->flags & EXIT_LAST || record->tid == record->pid);
}

void mark_calls_refine(struct mark_calls *calls, struct buffer *batch)
{
	size_t copied = 0;

	calls->refined.size = 0;
	FOR_EACH_RECORD (record, batch, 0) {
		size_t offset = (char *)record - batch->bytes;
		bool is_own =
			record->kind == RECORD_MARKING_CALL || record->kind == RECORD_MARKS_END;

		if (is_own || (ends_program(record) && hash_map_find(&calls->lines, record->pid))) {
			buffer_add(&calls->refined, batch->bytes + copied, offset - copied);
			copied = offset + (is_own ? record->size : 0);
			if (record->kind == RECORD_MARKING_CALL)
				take_call(calls, (const struct entry_record *)record);
			else if (is_own)
				end_all_lines(calls, record->time);
			else
				end_lines_of(calls, record->pid, (const void *)record,
					     record->time);
		}
	}
	if (!copied && !calls->refined.size)
		return;
	buffer_add(&calls->refined, batch->bytes + copied, batch->size - copied);

	struct buffer old = *batch;

	*batch = calls->refined;
	calls->refined = old;
}

void mark_calls_free(struct mark_calls *calls)
{
	end_all_lines(calls, 0);
	hash_map_free(&calls->lines);
	buffer_free(&calls->text);
	buffer_free(&calls->refined);
}
