/* A recording of any kind, as a stream of records in time order. */
#pragma once

#include <errno.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "event/trace_info.h"

/* How a perf.data is to be read. */
struct perf_reading {
	bool tracepoint_places; /* are named too, which takes time */
	bool lines;
	bool no_inlined;
	bool notices; /* see POINT_IS_NOTICE */
};

/* A file or a pipe, of which the first bytes have been read to tell its kind. */
struct input_file {
	int fd;
	const char *name; /* for messages */
	char magic[8];
	u64 size;	   /* 0 for a pipe */
	bool is_in_folder; /* `name` is a folder of perf's, and `fd` the file "data" in it */
	struct perf_reading perf;

	/* Tells the user of something that does not stop the reading. */
	void (*warn)(const struct error *warning);
};

#define input_warn(file, ...)                     \
	do {                                      \
		struct error warning;             \
		error_set(&warning, __VA_ARGS__); \
		(file)->warn(&warning);           \
	} while (0)

struct input {
	struct trace_info info;
	const char *call_settings; /* how its system calls were captured, or NULL */
	u64 position;		   /* bytes read so far */

	/* If set, may skip records before this time. It comes before the first next(). */
	void (*skip_to)(struct input *input, u64 time);

	/* Replaces `batch` with the next records, all sound. Returns false at the end. */
	bool (*next)(struct input *input, struct buffer *batch);

	/* Frees the input. Returns false if the end came by an error. */
	bool (*close)(struct input *input, struct error *error);
};

/* Returns fewer bytes only at the end, or -1 and errno. */
static inline ssize_t input_read(const struct input_file *file, void *bytes, size_t size)
{
	size_t done = 0;

	for (ssize_t got;
	     done < size && (got = read(file->fd, (char *)bytes + done, size - done));) {
		if (got > 0)
			done += got;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

/* These keep the pointer, and leave the descriptor open. */
struct input *trace_data_open(const struct input_file *file, struct error *error);
struct input *perf_data_open(const struct input_file *file, struct error *error);

/* Opens a path, or standard input for "-", by its kind. Set `warn` first, and close `fd` last. */
struct input *input_open(struct input_file *file, const char *path, struct error *error);
