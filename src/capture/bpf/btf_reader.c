#include "capture/bpf/btf_reader.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"

struct btf_reader {
	const char *path;
	int fd;
	int open_errno;
	pthread_t thread;
	bool is_reading;
	struct btf *types;
};

static int print_from_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level != LIBBPF_DEBUG && getenv("SPOOR_DEBUG") ? vfprintf(stderr, format, arguments)
							      : 0;
}

/* sysfs gives a page for each read(), but newer kernels let the file be mapped. */
static void *read_types(void *context)
{
	struct btf_reader *reader = context;
	struct stat status;
	void *bytes = fstat(reader->fd, &status)
			      ? MAP_FAILED
			      : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, reader->fd, 0);

	if (bytes != MAP_FAILED) {
		reader->types = btf__new(bytes, status.st_size);
		munmap(bytes, status.st_size);
	}
	return NULL;
}

static const char *named_path(void)
{
	const char *path = getenv("SPOOR_BTF");

	return path && *path ? path : NULL;
}

bool btf_is_offered(void)
{
	return named_path() || !access(BTF_PATH, F_OK);
}

struct btf_reader *btf_reader_new(void)
{
	struct btf_reader *reader = allocate(1, sizeof(*reader));

	libbpf_set_print(print_from_libbpf);
	reader->path = named_path() ?: BTF_PATH;
	reader->fd = open(reader->path, O_RDONLY | O_CLOEXEC);
	if (reader->fd < 0)
		reader->open_errno = errno;
	else
		reader->is_reading = !pthread_create(&reader->thread, NULL, read_types, reader);
	return reader;
}

static void finish_reading(struct btf_reader *reader)
{
	if (reader->is_reading)
		pthread_join(reader->thread, NULL);
	reader->is_reading = false;
	release_fd(&reader->fd);
	reader->fd = -1;
}

void btf_reader_free(struct btf_reader *reader)
{
	if (!reader)
		return;
	finish_reading(reader);
	btf__free(reader->types);
	free(reader);
}

const struct btf *btf_reader_await(struct btf_reader *reader, struct error *error)
{
	finish_reading(reader);
	if (!reader->types && !reader->open_errno)
		reader->types = btf__parse(reader->path, NULL);
	if (!reader->types)
		error_set(
			error,
			"the kernel has no BTF type information (%s: %s); mount /sys, or boot a kernel built with CONFIG_DEBUG_INFO_BTF=y",
			reader->path,
			reader->open_errno ? strerror(reader->open_errno) : "not BTF");
	return reader->types;
}
