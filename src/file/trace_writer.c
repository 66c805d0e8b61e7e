#include "file/trace_writer.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "base/disk_reserve.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "file/trace_format.h"

/* Small enough to stay in a CPU's cache while it is packed or read. */
#define CHUNK_SIZE (512U << 10)
#define CHECKPOINT_DISTANCE (4U << 20)
#define COMPRESSION_LEVEL 1

struct trace_writer {
	int fd;
	struct trace_info info;
	const char *call_settings;
	ZSTD_CCtx *zstd;
	struct trace_totals totals;
	bool has_settings;
	struct disk_reserve reserve;

	struct buffer definitions;
	struct hash_map defined[DEFINITION_KIND_COUNT];
	struct buffer records;
	struct buffer times;
	u64 time; /* of the latest record */
	u64 written_time;
	u64 written_events;

	struct buffer packed;
	struct buffer index;
	size_t until_checkpoint;
};

static void put(struct trace_writer *writer, const void *bytes, size_t size)
{
	if (!writer->totals.error_code && !disk_reserve_take(&writer->reserve, writer->fd, size))
		writer->totals.error_code = ERROR_DISK_RESERVE;
	for (size_t done = 0; done < size && !writer->totals.error_code;) {
		ssize_t written = write(writer->fd, (const char *)bytes + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ writer->fd, POLLOUT }, 1, -1);
		else if (errno != EINTR)
			writer->totals.error_code = errno;
	}
	writer->totals.bytes += size;
}

static void put_chunk(struct trace_writer *writer, enum chunk_kind kind,
		      const struct buffer *content, size_t records_size)
{
	size_t room = ZSTD_compressBound(content->size);
	struct chunk_header *header =
		(void *)buffer_reserve(&writer->packed, sizeof(*header) + room);
	size_t size = ZSTD_compressCCtx(writer->zstd, header + 1, room, content->bytes,
					content->size, COMPRESSION_LEVEL);

	if (ZSTD_isError(size)) {
		writer->totals.error_code = ENOMEM;
		return;
	}
	if (kind == CHUNK_DEFINITIONS || kind == CHUNK_CHECKPOINT) {
		struct index_entry entry = { writer->totals.bytes, writer->written_time, kind };

		buffer_add(&writer->index, &entry, sizeof(entry));
	}
	*header = (struct chunk_header){
		.kind = kind,
		.packed_size = size,
		.size = content->size,
		.records_size = records_size,
		.events_before = writer->written_events,
		.base_time = writer->written_time,
		.checksum = trace_checksum(header + 1, size),
	};
	memcpy(header->magic, CHUNK_MAGIC, MAGIC_SIZE);
	header->header_checksum = chunk_header_checksum(header);
	put(writer, header, sizeof(*header) + size);
}

struct trace_writer *trace_writer_new(int fd, const struct trace_info *info,
				      const char *call_settings)
{
	struct trace_writer *writer = allocate(1, sizeof(*writer));
	struct trace_header header = { .version = TRACE_VERSION, ~TRACE_VERSION };

	*writer = (struct trace_writer){ fd, *info, call_settings, ZSTD_createCCtx(),
					 .until_checkpoint = CHECKPOINT_DISTANCE };
	disk_reserve_init(&writer->reserve, fd);
	memcpy(header.magic, TRACE_MAGIC, MAGIC_SIZE);
	put(writer, &header, sizeof(header));
	return writer;
}

/* They wait for the first record, whose time is among them. */
static void put_settings(struct trace_writer *writer)
{
	struct buffer text = { 0 };

	add_settings(&text, &writer->info, writer->call_settings);
	put_chunk(writer, CHUNK_SETTINGS, &text, 0);
	buffer_free(&text);
	writer->has_settings = true;
}

void trace_writer_flush(struct trace_writer *writer)
{
	size_t size = writer->records.size;

	if (!writer->info.start)
		return;
	if (!writer->has_settings)
		put_settings(writer);
	if (writer->definitions.size)
		put_chunk(writer, CHUNK_DEFINITIONS, &writer->definitions,
			  writer->definitions.size);
	writer->definitions.size = 0;
	if (!size)
		return;
	buffer_add(&writer->records, writer->times.bytes, writer->times.size);
	put_chunk(writer, CHUNK_EVENTS, &writer->records, size);
	writer->records.size = writer->times.size = 0;
	writer->written_time = writer->time;
	writer->written_events = writer->totals.events;
	writer->until_checkpoint -= MIN(size, writer->until_checkpoint);
}

/* Definitions are written ahead of their chunk's events, so a new meaning needs a new chunk. */
static void take_definition(struct trace_writer *writer, const struct definition_record *record)
{
	struct hash_map *defined = &writer->defined[record->head.flags];

	if (hash_map_find(defined, record->id) || writer->definitions.size >= CHUNK_SIZE)
		trace_writer_flush(writer);
	hash_map_put(defined, record->id, writer);
	buffer_add(&writer->definitions, record, record->head.size);
}

static inline void add_time_step(struct buffer *times, s64 step)
{
	u64 rest = (u64)step << 1 ^ (u64)(step >> 63);
	char *next = buffer_reserve(times, 10);

	for (; rest >= 0x80; rest >>= 7)
		*next++ = (char)(rest | 0x80);
	*next++ = (char)rest;
	times->size = next - times->bytes;
}

/* Without its time, a record often repeats an earlier one whole. */
static inline void take_record(struct trace_writer *writer, const struct record *record)
{
	struct record *copy = (struct record *)buffer_reserve(&writer->records, record->size);

	memcpy(copy, record, record->size);
	copy->time = 0;
	writer->records.size += record->size;
	add_time_step(&writer->times, (s64)(record->time - writer->time));
	writer->time = record->time;
	writer->totals.events += record_is_event(record);
	if (!writer->info.start)
		writer->info.start = record->time;
	if (writer->records.size >= CHUNK_SIZE)
		trace_writer_flush(writer);
}

void trace_writer_add(struct trace_writer *writer, const void *records, size_t size)
{
	for (size_t done = 0; done < size;) {
		const struct record *record = (const void *)((const char *)records + done);

		if (record->kind == RECORD_DEFINITION)
			take_definition(writer, (const struct definition_record *)record);
		else
			take_record(writer, record);
		done += record->size;
	}
}

bool trace_writer_wants_checkpoint(const struct trace_writer *writer)
{
	return !writer->until_checkpoint;
}

void trace_writer_add_checkpoint(struct trace_writer *writer, const struct buffer *records)
{
	trace_writer_flush(writer);
	if (records->size <= CHUNK_SIZE_LIMIT)
		put_chunk(writer, CHUNK_CHECKPOINT, records, records->size);
	writer->until_checkpoint = MAX(CHECKPOINT_DISTANCE, 32 * records->size);
}

struct trace_totals trace_writer_totals(const struct trace_writer *writer)
{
	return writer->totals;
}

struct trace_totals trace_writer_finish(struct trace_writer *writer)
{
	struct trace_trailer trailer;

	trace_writer_flush(writer);
	if (!writer->has_settings)
		put_settings(writer);
	trailer.index_offset = writer->totals.bytes;
	memcpy(trailer.magic, TRACE_END_MAGIC, MAGIC_SIZE);
	put_chunk(writer, CHUNK_INDEX, &writer->index, 0);
	put(writer, &trailer, sizeof(trailer));

	struct trace_totals totals = writer->totals;

	for (int kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
		hash_map_free(&writer->defined[kind]);
	buffer_free(&writer->definitions);
	buffer_free(&writer->records);
	buffer_free(&writer->times);
	buffer_free(&writer->packed);
	buffer_free(&writer->index);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
	return totals;
}
