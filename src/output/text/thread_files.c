#include "output/text/thread_files.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"

#define OPEN_LIMIT 61

struct thread_files {
	const char *prefix;
	bool append;
	struct hash_map started; /* files that are appended to when they are opened again */
	struct open_file {
		u32 tid;
		bool open;
		struct stream stream;
	} files[OPEN_LIMIT];
	struct stream nowhere;
	struct disk_reserve reserve;
	bool failed;
	struct error error;
};

struct thread_files *thread_files_new(const char *prefix, bool append)
{
	struct thread_files *files = allocate(1, sizeof(*files));

	files->prefix = prefix;
	files->append = append;
	files->nowhere.error_number = EBADF;
	return files;
}

static void close_file(struct thread_files *files, struct open_file *file)
{
	struct error error;

	if (file->open && !stream_close(&file->stream, &error) && !files->failed) {
		files->failed = true;
		files->error = error;
	}
	file->open = false;
}

struct stream *thread_files_get(struct thread_files *files, u32 tid)
{
	struct open_file *file = &files->files[tid % OPEN_LIMIT];

	if (file->open && file->tid == tid)
		return &file->stream;
	close_file(files, file);
	if (files->failed)
		return &files->nowhere;

	SCOPED_MEMORY char *name = format_string("%s.%u", files->prefix, tid);

	file->tid = tid;
	file->open =
		stream_open(&file->stream, name,
			    files->append || hash_map_find(&files->started, tid), &files->error);
	files->failed = !file->open;
	hash_map_put(&files->started, tid, files);
	if (!file->open)
		return &files->nowhere;
	stream_leave_reserve(&file->stream, &files->reserve);
	return &file->stream;
}

bool thread_files_flush(struct thread_files *files)
{
	for (struct open_file *file = files->files; file < files->files + OPEN_LIMIT; file++) {
		if (file->open && !stream_flush(&file->stream))
			close_file(files, file);
	}
	return !files->failed;
}

bool thread_files_close(struct thread_files *files, struct error *error)
{
	for (struct open_file *file = files->files; file < files->files + OPEN_LIMIT; file++)
		close_file(files, file);

	bool ok = !files->failed;

	if (!ok)
		*error = files->error;
	hash_map_free(&files->started);
	buffer_free(&files->nowhere.buffer);
	free(files);
	return ok;
}
