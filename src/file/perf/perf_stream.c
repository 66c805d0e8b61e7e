#include "file/perf/perf_stream.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/expansion.h"

#define READ_SIZE (256 << 10)
#define EXPANSION_RATIO 4000 /* the largest copy of a stack, in the 16 bytes of a new time */
#define CUT_SHORT "it ends in the middle of its data"

void perf_stream_fail(struct perf_stream *stream, const char *cause)
{
	stream->failed = true;
	if (!*stream->error->message)
		error_set(stream->error, "%s", cause);
}

static size_t queued(const struct byte_queue *queue)
{
	return queue->bytes.size - queue->start;
}

static char *make_room(struct byte_queue *queue)
{
	if (queue->start) {
		memmove(queue->bytes.bytes, queue->bytes.bytes + queue->start, queued(queue));
		queue->bytes.size -= queue->start;
		queue->start = 0;
	}
	return buffer_reserve(&queue->bytes, READ_SIZE);
}

static bool read_more(struct perf_stream *stream)
{
	char *room = make_room(&stream->plain);
	ssize_t size;

	do
		size = read(stream->fd, room, MIN(READ_SIZE, stream->left));
	while (size < 0 && errno == EINTR);
	if (size < 0)
		perf_stream_fail(stream, strerror(errno));
	else if (!size && stream->left && stream->left != UINT64_MAX)
		perf_stream_fail(stream, CUT_SHORT);
	if (size <= 0)
		return false;
	stream->plain.bytes.size += size;
	stream->consumed += size;
	if (stream->left != UINT64_MAX)
		stream->left -= size;
	return true;
}

/* Returns 0 unless a whole record is there. */
static size_t first_record_size(const struct byte_queue *queue)
{
	struct perf_event_header header;

	if (queued(queue) < sizeof(header))
		return 0;
	memcpy(&header, queue->bytes.bytes + queue->start, sizeof(header));
	return header.size <= queued(queue) ? MAX(header.size, 1) : 0;
}

static inline bool pop(struct perf_stream *stream, struct byte_queue *queue,
		       struct perf_record *record)
{
	size_t size = first_record_size(queue);

	if (size < sizeof(record->header)) {
		if (size)
			perf_stream_fail(stream, "a record is shorter than its own header");
		return false;
	}
	*record = perf_record_at(queue->bytes.bytes + queue->start);
	queue->start += size;
	return true;
}

static bool is_unpacking(const struct perf_stream *stream)
{
	return stream->packed.pos < stream->packed.size || stream->unpacker_is_full;
}

/* All compressed records make one zstd stream, so a record may begin in one and end in the next. */
static void unpack_more(struct perf_stream *stream)
{
	ZSTD_outBuffer room = { make_room(&stream->unpacked), READ_SIZE };

	stream->unpacker = stream->unpacker ?: ZSTD_createDStream();
	if (ZSTD_isError(ZSTD_decompressStream(stream->unpacker, &room, &stream->packed)))
		perf_stream_fail(stream, "its compressed data cannot be unpacked");
	stream->unpacked.bytes.size += room.pos;
	stream->unpacker_is_full = room.pos == room.size;
	stream->unpacked_total += room.pos;
	if (stream->packed_total + stream->packed.pos <
	    least_packed_size(stream->unpacked_total, EXPANSION_RATIO))
		perf_stream_fail(
			stream,
			"the rest is refused, as it unpacks to more than 4,000 times its size (record without -z)");
}

static void start_unpacking(struct perf_stream *stream, struct perf_record *record)
{
	struct cursor packed = record->body;

	if (record->header.type == TOOL_COMPRESSED_ALIGNED) {
		u64 size = cursor_u64(&record->body);

		packed = cursor_part(&record->body, size);
	}
	stream->packed_total += stream->packed.size;
	stream->packed = (ZSTD_inBuffer){ packed.next, cursor_left(&packed) };
}

bool perf_stream_next(struct perf_stream *stream, struct perf_record *record)
{
	while (!stream->failed) {
		if (pop(stream, &stream->unpacked, record))
			return true;
		if (is_unpacking(stream)) {
			unpack_more(stream);
		} else if (pop(stream, &stream->plain, record)) {
			if (record->header.type != TOOL_COMPRESSED &&
			    record->header.type != TOOL_COMPRESSED_ALIGNED)
				return true;
			start_unpacking(stream, record);
		} else if (!read_more(stream)) {
			break;
		}
	}
	if (!stream->failed && (queued(&stream->plain) || queued(&stream->unpacked)))
		perf_stream_fail(stream, CUT_SHORT);
	return false;
}

bool perf_stream_has_more(const struct perf_stream *stream)
{
	return is_unpacking(stream) || first_record_size(&stream->plain) ||
	       first_record_size(&stream->unpacked);
}

struct cursor perf_stream_take(struct perf_stream *stream, u64 size)
{
	struct byte_queue *queue = &stream->plain;

	if (is_unpacking(stream))
		perf_stream_fail(stream, "a record is compressed that never should be");
	while (!stream->failed && queued(queue) < size) {
		if (!read_more(stream))
			perf_stream_fail(stream, CUT_SHORT);
	}
	if (stream->failed)
		return cursor_over("", 0);
	queue->start += size;
	return cursor_over(queue->bytes.bytes + queue->start - size, size);
}

void perf_stream_skip(struct perf_stream *stream, u64 size)
{
	for (; size && !stream->failed; size -= MIN(size, READ_SIZE))
		perf_stream_take(stream, MIN(size, READ_SIZE));
}

void perf_stream_free(struct perf_stream *stream)
{
	buffer_free(&stream->plain.bytes);
	buffer_free(&stream->unpacked.bytes);
	ZSTD_freeDStream(stream->unpacker);
}
