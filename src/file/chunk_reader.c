#include "file/chunk_reader.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define READ_SIZE (32U << 10)

const char *chunk_reader_peek(struct chunk_reader *reader, size_t size)
{
	struct buffer *window = &reader->window;

	if (window->size - reader->taken < size && reader->taken) {
		window->size -= reader->taken;
		memmove(window->bytes, window->bytes + reader->taken, window->size);
		reader->taken = 0;
	}
	while (window->size - reader->taken < size) {
		ssize_t got = read(reader->fd, buffer_reserve(window, READ_SIZE), READ_SIZE);

		if (got > 0) {
			window->size += got;
		} else if (got && errno == EAGAIN) {
			poll(&(struct pollfd){ reader->fd, POLLIN }, 1, -1);
		} else if (!got || errno != EINTR) {
			reader->read_errno = got ? errno : 0;
			return NULL;
		}
	}
	return window->bytes + reader->taken;
}

void chunk_reader_skip(struct chunk_reader *reader, size_t size)
{
	reader->taken += size;
	reader->offset += size;
}

void chunk_reader_seek(struct chunk_reader *reader, u64 offset)
{
	lseek(reader->fd, (off_t)offset, SEEK_SET);
	reader->offset = offset;
	reader->window.size = reader->taken = 0;
}

static bool is_sound(const struct chunk_header *header)
{
	return !memcmp(header->magic, CHUNK_MAGIC, MAGIC_SIZE) &&
	       header->header_checksum == chunk_header_checksum(header) &&
	       header->records_size <= header->size &&
	       header->packed_size <= ZSTD_compressBound(header->size);
}

static enum chunk_outcome skip_to_magic(struct chunk_reader *reader)
{
	chunk_reader_skip(reader, 1);
	for (const char *rest; (rest = chunk_reader_peek(reader, MAGIC_SIZE));) {
		size_t size = reader->window.size - reader->taken;
		const char *found = memmem(rest, size, CHUNK_MAGIC, MAGIC_SIZE);

		chunk_reader_skip(reader, found ? (size_t)(found - rest) : size - (MAGIC_SIZE - 1));
		if (found)
			break;
	}
	return CHUNK_DAMAGED;
}

enum chunk_outcome chunk_reader_next(struct chunk_reader *reader, struct chunk_header *header,
				     struct buffer *content)
{
	const char *bytes = chunk_reader_peek(reader, sizeof(*header));

	content->size = 0;
	if (!bytes)
		return CHUNK_NONE;
	memcpy(header, bytes, sizeof(*header));
	if (!is_sound(header))
		return skip_to_magic(reader);
	reader->is_too_large = header->size > CHUNK_SIZE_LIMIT;
	if (reader->is_too_large)
		return CHUNK_NONE;
	bytes = chunk_reader_peek(reader, sizeof(*header) + header->packed_size);
	if (!bytes)
		return CHUNK_NONE;
	bytes += sizeof(*header);
	/* Bytes may be missing from it, so its size does not say where the next one is. */
	if (trace_checksum(bytes, header->packed_size) != header->checksum)
		return skip_to_magic(reader);
	reader->zstd = reader->zstd ?: ZSTD_createDCtx();

	size_t size = ZSTD_decompressDCtx(reader->zstd, buffer_reserve(content, header->size),
					  header->size, bytes, header->packed_size);

	chunk_reader_skip(reader, sizeof(*header) + header->packed_size);
	if (size != header->size)
		return CHUNK_DAMAGED;
	content->size = size;
	return CHUNK_WHOLE;
}

void chunk_reader_free(struct chunk_reader *reader)
{
	buffer_free(&reader->window);
	ZSTD_freeDCtx(reader->zstd);
}
