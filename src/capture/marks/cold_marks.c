#include "capture/marks/cold_marks.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/scoped.h"

static void spell_path(struct buffer *path, const struct cold_file *file)
{
	size_t end = file->size <= sizeof(file->names) ? file->size : 0;

	while (end > 1) {
		const char *before = memrchr(file->names, '\0', end - 1);
		size_t start = before ? before + 1 - file->names : 0;

		buffer_printf(path, "/%.*s", (int)(end - 1 - start), file->names + start);
		end = start;
	}
}

/* The path may lead elsewhere for spoor. An overlay changes the device and an inode's high bits. */
static int open_if_same(const char *path, const struct entry_record *call)
{
	SCOPED_FD int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	if (fstat(handle, &status) || !S_ISREG(status.st_mode) ||
	    (u32)status.st_ino != (u32)call->args[MARKING_FILE_INODE] ||
	    (u64)status.st_size != call->args[MARKING_FILE_SIZE])
		return -1;
	return open_path(O_RDONLY, "/proc/self/fd/%d", handle);
}

bool read_cold_mark(int files, const struct entry_record *call, struct buffer *text)
{
	u32 slot = call->args[MARKING_FILE_INODE] % COLD_FILE_SLOTS;
	char bytes[MARKING_SIZE_LIMIT];
	size_t size = call->args[MARKING_SIZE];
	SCOPED_BUFFER struct buffer path = { 0 };
	struct cold_file names;
	SCOPED_FD int file = -1;

	if (!call->args[MARKING_FILE_INODE] || size > sizeof(bytes) ||
	    bpf_map_lookup_elem(files, &slot, &names))
		return false;
	spell_path(&path, &names);
	/* spoor's own root may lie anywhere along it. */
	for (const char *rest = buffer_text(&path); *rest && file < 0;
	     rest = strchrnul(rest + 1, '/'))
		file = open_if_same(rest, call);
	if (pread(file, bytes, size, (off_t)call->args[MARKING_FILE_OFFSET]) != (ssize_t)size)
		return false;
	text->size = 0;
	buffer_add(text, bytes, size);
	return true;
}
