/* Where output goes: stderr, a file, or a command's input. The first failure sticks. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/disk_reserve.h"
#include "base/error.h"

#define STREAM_FLUSH_SIZE ((size_t)128 << 10)

struct stream {
	struct buffer buffer;
	size_t flushed; /* bytes before those in the buffer */
	int fd;
	int error_number;
	struct disk_reserve *reserve;
	char *name;
	pid_t reader;	   /* of a pipe */
	bool is_in_memory; /* its owner takes the bytes, however many */
};

/* `name` is the path of a private file, or "|COMMAND", or NULL for stderr. */
bool stream_open(struct stream *stream, const char *name, bool append, struct error *error);

/* Standard output; through the user's pager if `paged` and it is a terminal. */
void stream_open_stdout(struct stream *stream, bool paged);

/* For output beside a running program. Streams that share a reserve count as one file. */
void stream_leave_reserve(struct stream *stream, struct disk_reserve *reserve);

bool stream_flush(struct stream *stream);

/* A reader that has gone away is no error, unless it was a command that failed. */
bool stream_close(struct stream *stream, struct error *error);

static inline void stream_flush_if_full(struct stream *stream)
{
	if (stream->buffer.size >= STREAM_FLUSH_SIZE && !stream->is_in_memory)
		stream_flush(stream);
}

static inline size_t stream_position(const struct stream *stream)
{
	return stream->flushed + stream->buffer.size;
}

static inline bool stream_name_is_command(const char *name)
{
	return name && (*name == '|' || *name == '!');
}
