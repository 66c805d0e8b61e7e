/* A perf.data as an input: its header is read, and its records are ordered and converted. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "file/perf/perf_deferred.h"
#include "file/perf/perf_folder.h"
#include "file/perf/perf_notices.h"
#include "file/perf/perf_order.h"
#include "file/perf/perf_records.h"
#include "file/perf/perf_stream.h"
#include "file/perf/perf_unread.h"

#define BATCH_SIZE (64 << 10)
#define RECORDS_A_TURN 1024 /* of one file of a folder */
#define UNSORTED_LIMIT (1ULL << 30)
#define UNSORTED_RATIO 100 /* more, for each byte that has been read */
#define COPY_SIZE (1 << 20)
#define DAMAGED_HEADER "its header is damaged"

struct perf_data {
	struct input input;
	const struct input_file *file;
	int copy; /* of a file that came through a pipe, or -1 */
	u64 size;
	struct perf_header header;
	struct perf_stream stream;
	struct perf_folder folder;
	struct perf_order order;
	struct perf_deferred deferred;
	struct perf_records records;
	struct perf_unread unread;
	struct buffer texts;	    /* of the trace_info */
	struct error early_end;	    /* why some of the data was not read */
	struct error header_damage; /* which has not stopped the reading */
	u64 damaged_count;
	bool all_read;
	bool ended;
};

static void refuse_rest(struct perf_data *perf, const char *why)
{
	perf_stream_fail(&perf->stream, why);
	for (size_t i = 0; i < perf->folder.count; i++)
		perf->folder.parts[i].stream.failed = true;
}

static void take_record(struct perf_data *perf, struct perf_record *record)
{
	u32 type = record->header.type;

	if (!perf->file->perf.notices || !perf_record_is_notice(type))
		perf_unread_note(&perf->unread, type);
	if (type < TOOL_ATTRIBUTES) {
		const struct perf_event *event = perf_event_of(&perf->header, record);

		perf_order_add(&perf->order, record, event ? perf_time_of(event, record) : 0);
		if (perf_order_size(&perf->order) >
		    UNSORTED_LIMIT + UNSORTED_RATIO * perf->stream.consumed)
			refuse_rest(
				perf,
				"the rest is refused, as over 1 GB of its records wait to be sorted (record with a smaller -m)");
	} else if (type == TOOL_FINISHED_ROUND) {
		if (!perf->folder.count)
			perf_order_end_round(&perf->order);
	} else if (type == TOOL_AUXTRACE) {
		perf_stream_skip(&perf->stream, cursor_u64(&record->body));
	} else if (type == TOOL_TRACING_DATA) {
		struct cursor bytes = perf_stream_take(&perf->stream, cursor_u32(&record->body));

		perf->damaged_count +=
			!perf_header_add_feature(&perf->header, FEATURE_TRACING_DATA, bytes);
	} else {
		perf->damaged_count += !perf_header_add_record(&perf->header, *record);
	}
}

/* No record is older than one that lies a whole turn before it. */
static void read_turn(struct perf_data *perf, struct perf_part *part)
{
	u64 before = part->stream.consumed;
	struct perf_record record;

	part->settled = part->newest;
	for (int i = 0; i < RECORDS_A_TURN && !part->ended; i++) {
		part->ended = !perf_stream_next(&part->stream, &record);
		if (part->ended)
			break;
		take_record(perf, &record);
		if (record.header.type < TOOL_ATTRIBUTES)
			part->newest = MAX(part->newest, perf->order.last_time);
	}
	perf->stream.consumed += part->stream.consumed - before;
}

static void read_parts(struct perf_data *perf)
{
	struct perf_part *part = perf_folder_earliest(&perf->folder);

	if (part) {
		read_turn(perf, part);
		part = perf_folder_earliest(&perf->folder);
	}
	perf->all_read = !part;
	perf->order.settled = part ? part->settled : UINT64_MAX;
}

/* Reads until more records may have settled, or a pipe would have to be waited for. */
static void read_records(struct perf_data *perf)
{
	struct perf_record record;

	do {
		if (!perf_stream_next(&perf->stream, &record))
			return read_parts(perf);
		take_record(perf, &record);
	} while (record.header.type != TOOL_FINISHED_ROUND && perf_stream_has_more(&perf->stream));
}

/* Returns false if more must be read first. */
static bool take_in_order(struct perf_data *perf, struct timed_record *timed)
{
	while (!perf_deferred_next(&perf->deferred, timed)) {
		if (perf_order_next(&perf->order, timed)) {
			if (!perf_deferred_hold(&perf->deferred, timed))
				return true;
		} else if (perf->all_read && !perf->deferred.has_ended) {
			perf->deferred.has_ended = true;
		} else {
			return false;
		}
	}
	return true;
}

static bool next(struct input *input, struct buffer *batch)
{
	struct perf_data *perf = container_of(input, struct perf_data, input);
	struct timed_record timed;

	batch->size = 0;
	while (batch->size < BATCH_SIZE && !perf->ended) {
		if (take_in_order(perf, &timed)) {
			perf->damaged_count += !perf_records_add(&perf->records, &timed, batch);
		} else if (perf->all_read) {
			perf_records_end(&perf->records, batch);
			perf->ended = true;
		} else if (batch->size) {
			break;
		} else {
			read_records(perf);
		}
	}
	input->position = perf->stream.consumed;
	if (perf->folder.size)
		input->position = (u64)((double)input->position * (double)perf->size /
					(double)(perf->size + perf->folder.size));
	return batch->size;
}

static void free_perf_data(struct perf_data *perf)
{
	perf_records_free(&perf->records);
	perf_deferred_free(&perf->deferred);
	perf_order_free(&perf->order);
	perf_stream_free(&perf->stream);
	perf_folder_free(&perf->folder);
	perf_header_free(&perf->header);
	buffer_free(&perf->texts);
	if (perf->copy >= 0)
		close(perf->copy);
	free(perf);
}

static bool close_input(struct input *input, struct error *error)
{
	struct perf_data *perf = container_of(input, struct perf_data, input);
	const struct error *cause =
		*perf->early_end.message ? &perf->early_end : &perf->header_damage;
	bool ok = true;

	perf->damaged_count += perf->deferred.damaged_count;
	perf_unread_warn(&perf->unread, &perf->header, perf->file);
	if (*cause->message)
		ok = FAIL(error, "%s is incomplete: %s; what could be read has been used",
			  perf->file->name, cause->message);
	else if (perf->damaged_count)
		ok = FAIL(error,
			  "%s is damaged: %llu of its records make no sense, and were left out",
			  perf->file->name, perf->damaged_count);
	free_perf_data(perf);
	return ok;
}

/* The cursor is empty and overrun if the section is not all in the file. */
static struct cursor read_section(struct perf_data *perf, struct perf_section section,
				  struct buffer *room)
{
	bool fits = section.offset <= perf->size && section.size <= perf->size - section.offset;
	char *bytes = buffer_reserve(room, fits ? section.size : 0);

	if (fits && pread(perf->stream.fd, bytes, section.size, (off_t)section.offset) ==
			    (ssize_t)section.size)
		return cursor_over(bytes, section.size);
	return (struct cursor){ (const u8 *)bytes, (const u8 *)bytes, true };
}

static struct perf_section take_section(struct cursor *cursor)
{
	u64 offset = cursor_u64(cursor);

	return (struct perf_section){ offset, cursor_u64(cursor) };
}

static bool read_events(struct perf_data *perf, const struct perf_file_header *layout)
{
	struct buffer table = { 0 }, room = { 0 };
	struct cursor entries = read_section(perf, layout->attributes, &table);
	u64 id_bytes = 0;
	bool ok = cursor_left(&entries);

	while (ok && cursor_left(&entries)) {
		struct cursor attributes =
			cursor_part(&entries, layout->attribute_size - sizeof(struct perf_section));
		struct cursor ids = read_section(perf, take_section(&entries), &room);

		id_bytes += cursor_left(&ids);
		ok = !entries.overrun && !ids.overrun && id_bytes <= perf->size &&
		     perf_header_add_event(&perf->header, attributes, ids);
	}
	buffer_free(&table);
	buffer_free(&room);
	return ok;
}

/* A table after the data has a section for each feature that the header lists. */
static void read_features(struct perf_data *perf, const struct perf_file_header *layout)
{
	struct perf_section entry = { layout->data.offset + layout->data.size, sizeof(entry) };
	struct buffer room = { 0 };

	for (u32 feature = 0; feature < PERF_FEATURE_LIMIT; feature++) {
		if (!(layout->features[feature / 64] >> feature % 64 & 1))
			continue;

		struct cursor place = read_section(perf, entry, &room);
		struct cursor bytes = read_section(perf, take_section(&place), &room);

		entry.offset += entry.size;
		if (place.overrun || bytes.overrun ||
		    !perf_header_add_feature(&perf->header, feature, bytes))
			error_set(&perf->header_damage,
				  "the descriptions at its end are damaged or missing");
	}
	buffer_free(&room);
}

/* What explains the data lies after it, so the file must be seekable. */
static bool copy_from_pipe(struct perf_data *perf, struct error *error)
{
	const char *folder = getenv("TMPDIR") ?: "/tmp";
	char *bytes = allocate(1, COPY_SIZE);
	ssize_t size;

	perf->copy = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	perf->size = PERF_PIPE_HEADER_SIZE;
	while ((size = perf->copy < 0 ? -1 : read(perf->file->fd, bytes, COPY_SIZE)) > 0 &&
	       pwrite(perf->copy, bytes, size, (off_t)perf->size) == size)
		perf->size += size;
	perf->stream.fd = perf->copy;
	free(bytes);
	return !size ||
	       FAIL(error, "cannot keep a copy of %s in %s: %s; name the file itself with -i",
		    perf->file->name, folder, strerror(errno));
}

static bool read_layout(struct perf_data *perf, u64 header_size, struct error *error)
{
	const char *name = perf->file->name;
	struct perf_file_header layout;

	if (!perf->size && !copy_from_pipe(perf, error))
		return false;
	if (header_size < PERF_PIPE_HEADER_SIZE + sizeof(layout) ||
	    pread(perf->stream.fd, &layout, sizeof(layout), PERF_PIPE_HEADER_SIZE) !=
		    sizeof(layout) ||
	    !read_events(perf, &layout) || layout.data.offset > perf->size ||
	    lseek(perf->stream.fd, (off_t)layout.data.offset, SEEK_SET) < 0)
		return FAIL(error, "cannot read %s: " DAMAGED_HEADER "; record it again", name);
	if (layout.data.size) {
		perf->stream.left = layout.data.size;
		read_features(perf, &layout);
	} else {
		error_set(&perf->header_damage, "perf was stopped before it could finish the file");
	}
	if (perf->header.is_folder && !perf->file->is_in_folder)
		return FAIL(error, "%s is one part of a recording; name its folder with -i", name);
	return !perf->header.is_folder || perf_folder_open(&perf->folder, name, error);
}

/* A pipe describes itself before the kernel's first record. */
static void read_prologue(struct perf_data *perf)
{
	struct perf_record record;

	while (!perf->order.filling && perf_stream_next(&perf->stream, &record))
		take_record(perf, &record);
}

/* The texts are copies, as later records may replace the header's. */
static void describe(struct perf_data *perf)
{
	const struct perf_header *header = &perf->header;
	struct trace_info *info = &perf->input.info;

	buffer_printf(&perf->texts, "%s%c%s%c%s", header->command_line ?: "", 0, header->host ?: "",
		      0, header->kernel ?: "");
	info->target = buffer_text(&perf->texts);
	info->host = info->target + strlen(info->target) + 1;
	info->kernel = info->host + strlen(info->host) + 1;
	info->realtime_offset = header->realtime_offset;
	info->from_perf = true;
	info->abi = header->arch ? header->arch->abi : ABI_COUNT;
}

static bool start(struct perf_data *perf, struct error *error)
{
	const struct input_file *file = perf->file;
	u64 header_size;

	if (file->magic[0] != 'P')
		return FAIL(error,
			    "cannot read %s: it is from a big-endian machine; use perf script",
			    file->name);
	if (input_read(file, &header_size, sizeof(header_size)) != sizeof(header_size))
		return FAIL(error, "cannot read %s: " DAMAGED_HEADER "; record it again",
			    file->name);
	if (header_size == PERF_PIPE_HEADER_SIZE)
		read_prologue(perf);
	else if (!read_layout(perf, header_size, error))
		return false;
	describe(perf);
	return true;
}

struct input *perf_data_open(const struct input_file *file, struct error *error)
{
	struct perf_data *perf = allocate(1, sizeof(*perf));

	perf->input = (struct input){ .next = next, .close = close_input };
	perf->file = file;
	perf->copy = -1;
	perf->header.arch = &arch_x86_64; /* unless the file says otherwise */
	perf->size = file->size;
	perf->stream = (struct perf_stream){ file->fd, UINT64_MAX, &perf->early_end };
	perf->folder.early_end = &perf->early_end;
	perf->deferred.header = &perf->header;
	perf_records_init(&perf->records, &perf->header, file);
	if (start(perf, error))
		return &perf->input;
	free_perf_data(perf);
	return NULL;
}
