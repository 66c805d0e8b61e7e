/* Finds, checks and unpacks the chunks of a trace.data, from a file or a pipe. */
#pragma once

#include <zstd.h>

#include "file/trace_format.h"

/* Zero but for `fd` and `offset` at first. */
struct chunk_reader {
	int fd;
	u64 offset;	   /* of the next byte to be taken */
	int read_errno;	   /* of a failed read */
	bool is_too_large; /* the next chunk is past CHUNK_SIZE_LIMIT */
	struct buffer window;
	size_t taken; /* of the window */
	ZSTD_DCtx *zstd;
};

enum chunk_outcome {
	CHUNK_WHOLE,
	CHUNK_DAMAGED, /* the reader is now at the next place that may be a chunk */
	CHUNK_NONE,    /* the file ends before it does, or is refused */
};

/* Replaces `content`. */
enum chunk_outcome chunk_reader_next(struct chunk_reader *reader, struct chunk_header *header,
				     struct buffer *content);

/* Returns the next bytes without taking them, or NULL if there are not so many. */
const char *chunk_reader_peek(struct chunk_reader *reader, size_t size);
void chunk_reader_skip(struct chunk_reader *reader, size_t size);

void chunk_reader_seek(struct chunk_reader *reader, u64 offset);
void chunk_reader_free(struct chunk_reader *reader);
