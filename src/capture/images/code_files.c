#include "capture/images/code_files.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/process/proc.h"

#define VDSO_SIZE_LIMIT 65536
#define COPY_BUDGET ((u64)256 << 20)
#define SWEEP_PERIOD (5 * NS_PER_MS)
#define SWEEP_PERIOD_PER_FILE (50 * NS_PER_US)

struct code_file {
	u64 hash; /* of its id and path */
	u64 size;
	u64 opened;
	pid_t pid; /* that mapped it last */
	int fd;
	u32 users;
	bool other_root;
	bool is_copy;
};

struct code_files {
	const struct file_identifier *identifier;
	pthread_mutex_t lock;
	struct hash_map by_hash;
	struct hash_map by_descriptor;
	u64 copied;
	u64 sweep_due;
	int i386_vdso;
};

struct code_files *code_files_new(const struct file_identifier *identifier)
{
	struct code_files *files = allocate(1, sizeof(*files));

	pthread_mutex_init(&files->lock, NULL);
	files->identifier = identifier;
	files->i386_vdso = -1;
	return files;
}

void code_files_free(struct code_files *files)
{
	HASH_MAP_FOR_EACH (struct code_file, file, &files->by_descriptor)
		close(file->fd);
	release_fd(&files->i386_vdso);
	hash_map_free(&files->by_hash);
	hash_map_free_with(&files->by_descriptor, free);
	free(files);
}

static struct code_file *keep_open(struct code_files *files, int fd, const struct file_id *id,
				   const char *path)
{
	u64 hash = file_id_hash(id, path);
	struct code_file *file = hash_map_find(&files->by_hash, hash);
	struct stat opened, named;

	if (file)
		close(fd);
	if (file || descriptor_keep(fd) < 0)
		return file;
	file = allocate(1, sizeof(*file));
	*file = (struct code_file){ hash, id->size, clock_now(), .fd = fd };
	file->other_root = fstat(fd, &opened) || stat(path, &named) ||
			   opened.st_dev != named.st_dev || opened.st_ino != named.st_ino;
	hash_map_put(&files->by_hash, hash, file);
	hash_map_put(&files->by_descriptor, fd, file);
	return file;
}

static struct code_file *open_file(struct code_files *files, const struct image *image, int fd,
				   struct file_id *id)
{
	struct code_file *file =
		image->is_identified
			? hash_map_find(&files->by_hash, file_id_hash(&image->id, image->path))
			: NULL;

	*id = image->id;
	if (file) {
		release_fd(&fd);
		return file;
	}
	if (fd < 0)
		fd = image_open(image, files->identifier, id);
	if (fd < 0 || image->is_identified)
		*id = image->id;
	return fd < 0 ? NULL : keep_open(files, fd, id, image->path);
}

/* A 64-bit one is the same as spoor's own. */
static int copy_i386_vdso(const struct image *image)
{
	char bytes[VDSO_SIZE_LIMIT];
	size_t size = image->end - image->start;

	if (size > sizeof(bytes) || !process_read(image->pid, bytes, size, image->start))
		return -1;

	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, bytes, size) != (ssize_t)size) {
		close(fd);
		return -1;
	}
	return fd;
}

static void set_file(struct code_files *files, struct mapping_record *mapping,
		     const struct image *image, int fd)
{
	if (image->is_vdso && !(image->start >> 32)) {
		if (files->i386_vdso < 0)
			files->i386_vdso = copy_i386_vdso(image);
		mapping->fd = files->i386_vdso;
	} else if (*image->path) {
		struct code_file *file = open_file(files, image, fd, &mapping->file);

		if (!file)
			return;
		file->users++;
		file->pid = image->pid;
		mapping->fd = file->fd;
		mapping->head.flags |= file->other_root ? MAPPING_OTHER_ROOT : 0;
	}
}

void code_files_add(struct code_files *files, struct mapping_record mapping,
		    const struct image *image, int fd, struct buffer *records)
{
	const char *path = image->is_vdso ? "[vdso]" : image->path;

	mapping.fd = -1;
	pthread_mutex_lock(&files->lock);
	set_file(files, &mapping, image, fd);
	pthread_mutex_unlock(&files->lock);
	mapping.path_size = *path ? strlen(path) + 1 : 0;
	mapping.head.size = sizeof(mapping) + RECORD_ALIGN(mapping.path_size);
	buffer_add(records, &mapping, sizeof(mapping));
	buffer_add(records, path, mapping.path_size);
	buffer_repeat(records, 0, RECORD_ALIGN(mapping.path_size) - mapping.path_size);
}

void code_files_release(struct code_files *files, int fd)
{
	pthread_mutex_lock(&files->lock);

	struct code_file *file = hash_map_find(&files->by_descriptor, fd);

	if (file && !--file->users) {
		hash_map_remove(&files->by_hash, file->hash);
		hash_map_remove(&files->by_descriptor, fd);
		files->copied -= file->is_copy ? file->size : 0;
		close(fd);
		free(file);
	}
	pthread_mutex_unlock(&files->lock);
}

/* The copy has the size and the time by which the reader sees that it is unchanged. */
static bool replace_by_copy(int fd, const struct stat *status)
{
	SCOPED_FD int copy = memfd_create("code", MFD_CLOEXEC);
	off_t done = 0;

	if (copy < 0)
		return false;
	while (sendfile(copy, fd, &done, status->st_size) > 0)
		continue;
	return done == status->st_size &&
	       !futimens(copy, (struct timespec[]){ status->st_atim, status->st_mtim }) &&
	       dup3(copy, fd, O_CLOEXEC) >= 0;
}

void code_files_sweep(struct code_files *files, u64 now)
{
	struct stat status;

	if (now < files->sweep_due)
		return;
	pthread_mutex_lock(&files->lock);
	files->sweep_due = now + SWEEP_PERIOD + files->by_descriptor.count * SWEEP_PERIOD_PER_FILE;
	HASH_MAP_FOR_EACH (struct code_file, file, &files->by_descriptor) {
		if (file->is_copy || file->opened + SWEEP_PERIOD > now ||
		    files->copied + file->size > COPY_BUDGET || fstat(file->fd, &status) ||
		    status.st_nlink || !thread_is_gone(file->pid))
			continue;
		file->is_copy = replace_by_copy(file->fd, &status);
		files->copied += file->is_copy ? file->size : 0;
	}
	pthread_mutex_unlock(&files->lock);
}
