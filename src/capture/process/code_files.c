#include "capture/process/code_files.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/id_map.h"
#include "base/memory.h"
#include "base/process_maps.h"
#include "base/process_origin.h"
#include "base/time_units.h"
#include "capture/clock.h"

#define VDSO_SIZE_LIMIT 65536

struct code_file {
	struct code_file *next; /* with the same low bits in its inode number */
	struct stat status;
	int fd;
	bool other_root;
	char path[];
};

struct code_files {
	pthread_mutex_t lock;
	struct id_map by_inode;
	int i386_vdso;
};

struct code_files *code_files_new(void)
{
	struct code_files *files = allocate(1, sizeof(*files));

	pthread_mutex_init(&files->lock, NULL);
	files->i386_vdso = -1;
	return files;
}

void code_files_free(struct code_files *files)
{
	size_t position = 0;

	for (struct code_file *file; (file = id_map_next(&files->by_inode, &position));) {
		for (struct code_file *next; file; file = next) {
			next = file->next;
			close(file->fd);
			free(file);
		}
	}
	if (files->i386_vdso >= 0)
		close(files->i386_vdso);
	id_map_free(&files->by_inode);
	free(files);
}

static bool is_before(struct timespec moment, u64 time)
{
	return moment.tv_sec * (s64)NS_PER_SECOND + moment.tv_nsec <=
	       (s64)time + clock_realtime_offset();
}

/*
 * An overlay's inode number may not be that of the file beneath it, and a new file may get the
 * number of a deleted one.
 */
static bool was_mapped(const struct stat *status, const struct mapping_record *mapping)
{
	bool same_inode = status->st_ino == mapping->inode;

	if (!S_ISREG(status->st_mode))
		return false;
	if (!mapping->head.time)
		return same_inode;
	if ((u64)status->st_size != mapping->file_size)
		return false;
	/*
	 * A file's times lag the clock by up to a tick, so the test below can miss a quick change.
	 */
	if (mapping->modified && mapping->modified % NS_PER_SECOND != (u64)status->st_mtim.tv_nsec)
		return false;
	return is_before(status->st_ctim, mapping->head.time) ||
	       (same_inode && (is_before(status->st_mtim, mapping->head.time) ||
			       !is_before(status->st_mtim, clock_now())));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static struct code_file *keep_open(struct code_files *files, const char *way, const char *path,
				   const struct stat *status)
{
	struct code_file *first = id_map_find(&files->by_inode, status->st_ino), *file;
	struct stat plain;

	for (file = first; file; file = file->next) {
		if (is_same_file(&file->status, status) && !strcmp(file->path, path))
			return file;
	}

	int fd = descriptor_keep(open(way, O_RDONLY | O_CLOEXEC | O_NONBLOCK));

	if (fd < 0)
		return NULL;
	if (fstat(fd, &plain) || !is_same_file(&plain, status)) {
		close(fd);
		return NULL;
	}
	file = allocate(1, sizeof(*file) + strlen(path) + 1);
	*file = (struct code_file){ first, *status, fd,
				    stat(path, &plain) || !is_same_file(&plain, status) };
	memcpy(file->path, path, strlen(path) + 1);
	id_map_put(&files->by_inode, status->st_ino, file);
	return file;
}

static struct code_file *opened_earlier(struct code_files *files,
					const struct mapping_record *mapping, const char *path)
{
	struct code_file *file = id_map_find(&files->by_inode, mapping->inode);

	while (file && (strcmp(file->path, path) != 0 || !was_mapped(&file->status, mapping)))
		file = file->next;
	return file;
}

static struct code_file *open_file(struct code_files *files, const struct mapping_record *mapping,
				   const char *path)
{
	u32 pid = thread_with_memory((pid_t)mapping->head.pid);
	char *ways[] = {
		mapping->head.flags & MAPPING_FROM_TRACER
			? format_string("/proc/%u/fd/%d", mapping->head.tid, mapping->fd)
			: format_string("/proc/%u/map_files/%llx-%llx", pid, mapping->start,
					mapping->end),
		format_string("/proc/%u/root%s", pid, path),
		format_string("%s", path),
		format_string("/proc/%u/exe", pid),
	};
	struct code_file *file = NULL;
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		bool just_listed = !i && !mapping->head.time;

		if (!file && !stat(ways[i], &status) &&
		    (was_mapped(&status, mapping) || (just_listed && S_ISREG(status.st_mode))))
			file = keep_open(files, ways[i], path, &status);
		free(ways[i]);
	}
	return file ?: opened_earlier(files, mapping, path);
}

/* A 64-bit one is the same as spoor's own. */
static int copy_i386_vdso(const struct mapping_record *mapping)
{
	char bytes[VDSO_SIZE_LIMIT];
	size_t size = mapping->end - mapping->start;
	struct iovec to = { bytes, size }, from = { (void *)mapping->start, size };

	if (size > sizeof(bytes) ||
	    process_vm_readv((pid_t)mapping->head.pid, &to, 1, &from, 1, 0) != (ssize_t)size)
		return -1;

	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, bytes, size) != (ssize_t)size) {
		close(fd);
		return -1;
	}
	return fd;
}

static void set_descriptor(struct code_files *files, struct mapping_record *mapping,
			   const char *path)
{
	pthread_mutex_lock(&files->lock);
	if (mapping->head.flags & MAPPING_VDSO) {
		bool is_i386 = !(mapping->start >> 32);

		if (is_i386 && files->i386_vdso < 0)
			files->i386_vdso = copy_i386_vdso(mapping);
		mapping->fd = is_i386 ? files->i386_vdso : -1;
	} else {
		const struct code_file *file = *path ? open_file(files, mapping, path) : NULL;

		mapping->fd = file ? file->fd : -1;
		if (file) {
			mapping->head.flags |= file->other_root ? MAPPING_OTHER_ROOT : 0;
			mapping->inode = file->status.st_ino;
			mapping->file_size = file->status.st_size;
			mapping->modified = file->status.st_mtim.tv_sec * NS_PER_SECOND +
					    file->status.st_mtim.tv_nsec;
		}
	}
	pthread_mutex_unlock(&files->lock);
}

void code_files_reopen(struct code_files *files, struct mapping_record *mapping)
{
	set_descriptor(files, mapping, (const char *)(mapping + 1));
}

void code_files_add(struct code_files *files, struct mapping_record mapping, const char *path,
		    struct buffer *records)
{
	if (mapping.head.flags & MAPPING_VDSO)
		path = "[vdso]";
	set_descriptor(files, &mapping, path);
	mapping.path_size = *path ? strlen(path) + 1 : 0;
	mapping.head.size = sizeof(mapping) + RECORD_ALIGN(mapping.path_size);
	buffer_add(records, &mapping, sizeof(mapping));
	buffer_add(records, path, mapping.path_size);
	buffer_repeat(records, 0, RECORD_ALIGN(mapping.path_size) - mapping.path_size);
}

void code_files_add_new_image(struct code_files *files, u32 pid, struct buffer *records)
{
	struct mapping_record start = { { .kind = RECORD_MAPPING, MAPPING_NEW_IMAGE, .pid = pid } };

	code_files_add(files, start, "", records);
}

void code_files_scan(struct code_files *files, u32 pid, u64 start, u64 end, struct buffer *records)
{
	struct process_maps maps;
	struct process_origin origin = { 0 };
	u64 process_start = process_origin_read((pid_t)pid, &origin)
				    ? origin.start - clock_realtime_offset()
				    : 0;

	process_maps_open(&maps, (pid_t)pid);
	for (struct process_map map; process_maps_next(&maps, &map);) {
		struct mapping_record mapping = {
			{ .kind = RECORD_MAPPING,
			  strcmp(map.name, "[vdso]") ? 0 : MAPPING_VDSO,
			  .pid = pid },
			.start = map.start,
			.end = map.end,
			.offset = map.offset,
			.inode = map.inode,
			.process_start = process_start,
			.owner = origin.owner,
		};

		if (map.is_executable && map.end > start && map.start < end)
			code_files_add(files, mapping, *map.name == '/' ? map.name : "", records);
	}
	process_maps_close(&maps);
}
