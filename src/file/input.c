#include "file/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file/trace_format.h"

static bool open_file(struct input_file *file, const char *path, struct error *error)
{
	bool piped = !strcmp(path, "-");
	struct stat status;

	file->name = piped ? "the standard input" : path;
	file->fd =
		piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	if (file->fd < 0)
		return FAIL(
			error, "cannot read %s: %s; %s", path, strerror(errno),
			errno == EACCES
				? "a recording is its owner's alone, so read it as that user or change its owner"
				: "make one with 'spoor record COMMAND', or name another with -i");
	if (isatty(file->fd))
		return FAIL(error, "%s is a terminal; pipe a recording in, or name one with -i",
			    file->name);
	if (!piped && !fstat(file->fd, &status) && S_ISDIR(status.st_mode)) {
		int folder = file->fd;

		file->fd = openat(folder, "data", O_RDONLY | O_CLOEXEC);
		file->is_in_folder = true;
		close(folder);
	}
	if (fstat(file->fd, &status) || S_ISDIR(status.st_mode))
		return FAIL(error, "%s is a folder, and none of perf record's; name a file with -i",
			    file->name);
	if (S_ISREG(status.st_mode) && !lseek(file->fd, 0, SEEK_CUR))
		file->size = status.st_size;
	return true;
}

static bool read_magic(struct input_file *file, struct error *error)
{
	ssize_t size = input_read(file, file->magic, sizeof(file->magic));

	if (size < 0)
		return FAIL(error, "cannot read %s: %s; name a recording with -i", file->name,
			    strerror(errno));
	return size == sizeof(file->magic) ||
	       FAIL(error, "%s is %s; make a recording with 'spoor record COMMAND'", file->name,
		    size ? "too short to be a recording" : "empty");
}

struct input *input_open(struct input_file *file, const char *path, struct error *error)
{
	if (!open_file(file, path, error) || !read_magic(file, error))
		return NULL;
	if (!memcmp(file->magic, TRACE_MAGIC, MAGIC_SIZE))
		return trace_data_open(file, error);
	if (!memcmp(file->magic, "PERFILE2", MAGIC_SIZE) ||
	    !memcmp(file->magic, "2ELIFREP", MAGIC_SIZE))
		return perf_data_open(file, error);

	bool packed = !memcmp(file->magic, "\x1f\x8b", 2) ||
		      !memcmp(file->magic, "\x28\xb5\x2f\xfd", 4) ||
		      !memcmp(file->magic,
			      "\xfd"
			      "7zXZ",
			      5);

	error_set(error, "%s is not a recording of spoor or perf; %s", file->name,
		  packed ? "it is compressed, so unpack it first"
			 : "make one with 'spoor record COMMAND'");
	return NULL;
}
