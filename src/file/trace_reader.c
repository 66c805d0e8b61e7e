/* trace.data as an input. */
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "event/records.h"
#include "file/chunk_reader.h"
#include "file/input.h"
#include "symbol/cursor.h"

struct trace_reader {
	struct input input;
	const struct input_file *file;
	struct chunk_reader chunks;
	struct buffer settings;

	/* A chunk that has been read, and is not yet passed on. */
	struct buffer held;
	struct chunk_header header;
	bool holds_chunk;

	u64 events; /* before the next chunk, if nothing is missing */
	u64 time;
	u64 damage_start; /* or 0 */
	u64 damage_end;
	bool ended;

	/* The offsets of the chunks to visit before reading on; the last is a checkpoint. */
	u64 *stops;
	size_t stop_count;
	size_t stops_made;
};

/* Checks the records, and gives those of events their times back. */
static bool unpack_records(struct trace_reader *reader, u64 *events, u64 *time)
{
	const struct chunk_header *header = &reader->header;
	struct buffer *content = &reader->held;
	struct cursor steps = cursor_over(content->bytes + header->records_size,
					  content->size - header->records_size);

	*events = header->events_before;
	*time = header->base_time;
	content->size = header->records_size;
	for (size_t done = 0; done < content->size;) {
		struct record *record = (struct record *)(content->bytes + done);

		if (!record_is_sound(record, content->size - done))
			return false;
		if (header->kind == CHUNK_EVENTS) {
			u64 step = cursor_leb128(&steps);

			record->time = *time += step >> 1 ^ -(step & 1);
			*events += record_is_event(record);
		}
		done += record->size;
	}
	return !steps.overrun;
}

static void note_damage(struct trace_reader *reader, u64 start)
{
	reader->damage_start = reader->damage_start ?: start;
	reader->damage_end = reader->chunks.offset;
}

/* Holds the next chunk that is whole. Returns false if there is none. */
static bool hold_chunk(struct trace_reader *reader)
{
	while (!reader->holds_chunk) {
		if (reader->stops_made < reader->stop_count)
			chunk_reader_seek(&reader->chunks, reader->stops[reader->stops_made++]);

		u64 start = reader->chunks.offset;

		/* A recorder may add to the file faster than it is read. */
		if (reader->file->size && start >= reader->file->size)
			return false;

		enum chunk_outcome outcome =
			chunk_reader_next(&reader->chunks, &reader->header, &reader->held);

		if (outcome == CHUNK_NONE)
			return false;
		if (outcome == CHUNK_DAMAGED)
			note_damage(reader, start);
		reader->holds_chunk = outcome == CHUNK_WHOLE;
	}
	reader->input.position = reader->chunks.offset;
	return true;
}

/* Says what lies between the last chunk and the held one. Returns true if it added a record. */
static bool report_gap(struct trace_reader *reader, struct buffer *batch)
{
	u64 missing = reader->header.events_before > reader->events
			      ? reader->header.events_before - reader->events
			      : 0;
	struct loss_record gap = { { { sizeof(gap), RECORD_GAP,
				       .time = reader->time ?: reader->input.info.start } },
				   missing };

	if (reader->damage_start)
		input_warn(
			reader->file,
			"%s is damaged from byte %llu to %llu; that chunk is skipped, with %llu events",
			reader->file->name, reader->damage_start, reader->damage_end, missing);
	else if (missing)
		input_warn(reader->file, "%s lacks a chunk of %llu events", reader->file->name,
			   missing);
	reader->damage_start = 0;
	reader->events = reader->header.events_before;
	if (missing)
		buffer_add(batch, &gap, sizeof(gap));
	return missing;
}

static bool end_early(struct trace_reader *reader)
{
	if (reader->damage_start)
		input_warn(reader->file,
			   "%s is damaged from byte %llu on; what came before was read",
			   reader->file->name, reader->damage_start);
	else if (!reader->chunks.read_errno && !reader->chunks.is_too_large)
		input_warn(
			reader->file,
			"%s is incomplete: it is still being recorded, or was cut short; it was read up to its last whole chunk, at byte %llu",
			reader->file->name, reader->chunks.offset);
	if (reader->input.info.holds_calls)
		input_warn(
			reader->file,
			"%s lacks the calls that had not returned by then, as --duration adds them when the recording is stopped",
			reader->file->name);
	reader->ended = true;
	return false;
}

static bool end_at_index(struct trace_reader *reader)
{
	if (!chunk_reader_peek(&reader->chunks, sizeof(struct trace_trailer)))
		input_warn(reader->file,
			   "%s is incomplete: its last bytes are missing, but no event is",
			   reader->file->name);
	else if (chunk_reader_peek(&reader->chunks, sizeof(struct trace_trailer) + 1))
		input_warn(reader->file,
			   "%s goes on after its recording ends, at byte %llu; the rest is ignored",
			   reader->file->name,
			   reader->chunks.offset + sizeof(struct trace_trailer));
	reader->ended = true;
	return false;
}

static bool next_batch(struct input *input, struct buffer *batch)
{
	struct trace_reader *reader = container_of(input, struct trace_reader, input);
	const struct chunk_header *header = &reader->header;

	batch->size = 0;
	while (!reader->ended) {
		bool is_stop = reader->stops_made < reader->stop_count;
		u64 events, time;

		if (!hold_chunk(reader))
			return end_early(reader);
		if (is_stop)
			reader->events = header->events_before;
		if (report_gap(reader, batch))
			return true;
		reader->holds_chunk = false;
		if (header->kind == CHUNK_INDEX)
			return end_at_index(reader);
		if (header->kind != CHUNK_EVENTS && header->kind != CHUNK_DEFINITIONS && !is_stop)
			continue;
		if (!unpack_records(reader, &events, &time)) {
			note_damage(reader,
				    reader->chunks.offset - header->packed_size - sizeof(*header));
			continue;
		}

		struct buffer spare = *batch;

		reader->events = events;
		reader->time = time;
		*batch = reader->held;
		reader->held = spare;
		return true;
	}
	return false;
}

static bool read_index(struct trace_reader *reader, struct buffer *index)
{
	struct chunk_reader chunks = { reader->file->fd };
	off_t resumed = lseek(chunks.fd, 0, SEEK_CUR);
	struct trace_trailer trailer;
	struct chunk_header header;

	if (reader->file->size < sizeof(trailer) ||
	    pread(chunks.fd, &trailer, sizeof(trailer),
		  (off_t)(reader->file->size - sizeof(trailer))) != sizeof(trailer) ||
	    memcmp(trailer.magic, TRACE_END_MAGIC, MAGIC_SIZE) != 0 ||
	    trailer.index_offset >= reader->file->size)
		return false;
	chunk_reader_seek(&chunks, trailer.index_offset);

	bool found = chunk_reader_next(&chunks, &header, index) == CHUNK_WHOLE &&
		     header.kind == CHUNK_INDEX &&
		     chunks.offset + sizeof(trailer) == reader->file->size;

	chunk_reader_free(&chunks);
	lseek(chunks.fd, resumed, SEEK_SET);
	return found;
}

/* Without an index, as in an unfinished file, all is read. */
static void skip_to(struct input *input, u64 time)
{
	struct trace_reader *reader = container_of(input, struct trace_reader, input);
	struct buffer index = { 0 };
	size_t count = !reader->holds_chunk && read_index(reader, &index)
			       ? index.size / sizeof(struct index_entry)
			       : 0;
	const struct index_entry *entries = (const void *)index.bytes;

	while (count &&
	       (entries[count - 1].kind != CHUNK_CHECKPOINT || entries[count - 1].time >= time))
		count--;
	for (size_t i = 0; i < count; i++) {
		if (entries[i].kind == CHUNK_DEFINITIONS || i == count - 1)
			APPEND(reader->stops, reader->stop_count, entries[i].offset);
	}
	buffer_free(&index);
}

static bool close_reader(struct input *input, struct error *error)
{
	struct trace_reader *reader = container_of(input, struct trace_reader, input);
	int cause = reader->chunks.read_errno;
	bool ok = !cause || FAIL(error, "cannot read %s: %s", reader->file->name, strerror(cause));

	if (reader->chunks.is_too_large)
		ok = FAIL(
			error,
			"%s is refused from byte %llu on: a chunk unpacks to more than 128 MB, which no recording by spoor does; record it again",
			reader->file->name, reader->chunks.offset);
	chunk_reader_free(&reader->chunks);
	buffer_free(&reader->settings);
	buffer_free(&reader->held);
	free(reader->stops);
	free(reader);
	return ok;
}

static bool check_version(struct trace_reader *reader, struct error *error)
{
	u32 version[2];
	const char *bytes = chunk_reader_peek(&reader->chunks, sizeof(version));

	if (!bytes)
		return FAIL(error, "%s is cut short before its first event; record again",
			    reader->file->name);
	memcpy(version, bytes, sizeof(version));
	chunk_reader_skip(&reader->chunks, sizeof(version));
	if (version[0] > TRACE_VERSION)
		return FAIL(error,
			    "%s has format version %u, and this spoor reads up to version %d; %s",
			    reader->file->name, version[0], TRACE_VERSION,
			    version[1] == ~version[0]
				    ? "use a newer spoor"
				    : "use a newer spoor, unless the file is damaged");
	return true;
}

static void take_settings(struct trace_reader *reader)
{
	struct input *input = &reader->input;

	input->info = (struct trace_info){ .target = "", .host = "", .kernel = "" };
	if (!hold_chunk(reader))
		return;
	if (reader->header.kind != CHUNK_SETTINGS) {
		input_warn(
			reader->file,
			"the settings of %s are damaged; those of a plain 'spoor record' are assumed, and times of day are wrong",
			reader->file->name);
		input->info.has_calls = input->info.has_all_calls = true;
		return;
	}
	reader->holds_chunk = false;
	buffer_add(&reader->settings, reader->held.bytes, reader->held.size);
	read_settings(buffer_text(&reader->settings), reader->settings.size, &input->info,
		      &input->call_settings);
}

struct input *trace_data_open(const struct input_file *file, struct error *error)
{
	struct trace_reader *reader = allocate(1, sizeof(*reader));

	reader->input =
		(struct input){ .skip_to = skip_to, .next = next_batch, .close = close_reader };
	reader->file = file;
	reader->chunks = (struct chunk_reader){ file->fd, MAGIC_SIZE };
	if (!check_version(reader, error)) {
		close_reader(&reader->input, error);
		return NULL;
	}
	take_settings(reader);
	return &reader->input;
}
