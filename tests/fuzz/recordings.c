/* trace.data and perf.data, through to the outputs. An input's last byte picks the subcommand. */
#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>

#include "base/memory.h"
#include "event/records.h"
#include "file/trace_format.h"
#include "fuzz.h"

/* Mends the checksums, except in a chunk that has an odd one for its header. */
static void run_container(const u8 *input, size_t size)
{
	if (!size--)
		return;

	u8 *bytes = exact_copy(input, size), *end = bytes + size;
	struct chunk_header header;

	for (u8 *next = bytes; (next = memmem(next, end - next, CHUNK_MAGIC, MAGIC_SIZE)) &&
			       (size_t)(end - next) >= sizeof(header);
	     next += MAGIC_SIZE) {
		memcpy(&header, next, sizeof(header));
		if (header.header_checksum & 1)
			continue;
		header.checksum =
			trace_checksum(next + sizeof(header),
				       MIN(header.packed_size, end - next - sizeof(header)));
		header.header_checksum = chunk_header_checksum(&header);
		memcpy(next, &header, sizeof(header));
	}
	read_recording(input[size], bytes, size);
	free(bytes);
}

static void add_chunk(struct buffer *file, u32 kind, const void *content, size_t size)
{
	static ZSTD_CCtx *zstd;
	size_t room = ZSTD_compressBound(size);
	struct chunk_header header = { CHUNK_MAGIC, kind, .size = size, .records_size = size };
	char *place = buffer_reserve(file, sizeof(header) + room), *frame = place + sizeof(header);

	zstd = zstd ?: ZSTD_createCCtx();
	header.packed_size = ZSTD_compressCCtx(zstd, frame, room, content, size, 1);
	header.checksum = trace_checksum(frame, header.packed_size);
	header.header_checksum = chunk_header_checksum(&header);
	memcpy(place, &header, sizeof(header));
	file->size += sizeof(header) + header.packed_size;
}

/* In a chunk of definitions, records of any kind keep their times. */
void read_records(u8 choice, const void *records, size_t size)
{
	static const char settings[] =
		"has_calls=1\0has_all_calls=1\0has_scheduling=1\0has_faults=1";
	struct trace_header header = { TRACE_MAGIC, TRACE_VERSION, ~TRACE_VERSION };
	struct buffer file = { 0 };

	buffer_add(&file, &header, sizeof(header));
	add_chunk(&file, CHUNK_SETTINGS, settings, sizeof(settings));
	add_chunk(&file, CHUNK_DEFINITIONS, records, size);
	read_recording(choice, file.bytes, file.size);
	buffer_free(&file);
}

static void run_records(const u8 *bytes, size_t size)
{
	if (size--)
		read_records(bytes[size], bytes, size);
}

static void run_perf(const u8 *bytes, size_t size)
{
	if (size--)
		read_recording(bytes[size], bytes, size);
}

static size_t mutate_some_record(u8 *bytes, size_t size, size_t room, unsigned int seed)
{
	if (!size)
		return LLVMFuzzerMutate(bytes, size, room);

	u8 choice = seed % 8 ? bytes[size - 1] : seed >> 8;

	size = mutate_records(bytes, size - 1, room - 1, seed);
	bytes[size] = choice;
	return size + 1;
}

const struct target container_target = { "container", run_container, mutate_file };
const struct target records_target = { "records", run_records, mutate_some_record };
const struct target perf_target = { "perf", run_perf, mutate_file };
