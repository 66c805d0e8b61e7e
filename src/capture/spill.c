#include "capture/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/disk_reserve.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/process/own_tasks.h"

#define SIZE_LIMIT (1ULL << 30)
#define SHARE_OF_FREE_SPACE 8
#define FILES_WHEN_FULL 16

struct spill_file {
	int fd;
	off_t size;
	size_t places; /* it is closed with the last */
};

struct spill {
	int empty_file; /* by which the file system is measured */
	struct disk_reserve reserve;
	uint64_t limit; /* as of the last write */
	int write_errno;

	pthread_mutex_t lock; /* for the rest, and the files' counts */
	struct spill_file *newest;
	uint64_t size;
};

/* /tmp is often memory. */
const char *spill_folder(void)
{
	const char *folder = getenv("TMPDIR");

	if (folder && *folder)
		return folder;
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

static int open_unlinked_file(void)
{
	int file = open(spill_folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);

	if (file >= 0)
		return file;

	SCOPED_MEMORY char *name = format_string("%s/spoor-XXXXXX", spill_folder());

	file = mkostemp(name, O_CLOEXEC);
	if (file >= 0)
		unlink(name);
	return file;
}

struct spill *spill_new(void)
{
	struct spill *spill = allocate(1, sizeof(*spill));

	spill->empty_file = -1;
	init_inheriting_mutex(&spill->lock);
	return spill;
}

void spill_free(struct spill *spill)
{
	release_fd(&spill->empty_file);
	free(spill);
}

static bool transfer(struct spill_place place, void *bytes, size_t size, bool writing)
{
	for (size_t done = 0; done < size;) {
		char *next = (char *)bytes + done;
		off_t offset = place.offset + (off_t)done;
		ssize_t step = writing ? pwrite(place.file->fd, next, size - done, offset)
				       : pread(place.file->fd, next, size - done, offset);

		if (step <= 0) {
			errno = step ? errno : EIO;
			return false;
		}
		done += step;
	}
	return true;
}

static uint64_t size_held(const struct spill *spill)
{
	return __atomic_load_n(&spill->size, __ATOMIC_RELAXED);
}

/* Returns an errno, ERROR_DISK_RESERVE, or 0 if there is none. */
static int obstacle_to(struct spill *spill, size_t size)
{
	if (spill->empty_file < 0 && (spill->empty_file = open_unlinked_file()) < 0)
		return errno;
	if (!spill->reserve.size)
		disk_reserve_init(&spill->reserve, spill->empty_file);
	if (!spill->reserve.size)
		return ENOSPC;

	uint64_t space = disk_reserve_free_space(&spill->reserve, spill->empty_file);
	uint64_t held = size_held(spill);

	spill->limit = MIN((space + held) / SHARE_OF_FREE_SPACE, SIZE_LIMIT);
	return held + size <= spill->limit && space >= spill->reserve.size + size &&
			       disk_reserve_take(&spill->reserve, spill->empty_file, size)
		       ? 0
		       : ERROR_DISK_RESERVE;
}

/* If no further file can be opened, the newest grows. */
static struct spill_place take_place(struct spill *spill, size_t size)
{
	pthread_mutex_lock(&spill->lock);

	struct spill_file *file = spill->newest;
	struct spill_place place = { 0 };

	if (!file || (uint64_t)file->size >= spill->limit / FILES_WHEN_FULL) {
		int fd = file ? descriptor_keep(open_unlinked_file()) : open_unlinked_file();

		if (fd >= 0) {
			file = spill->newest = allocate(1, sizeof(*file));
			file->fd = fd;
		}
	}
	if (file) {
		place = (struct spill_place){ file, file->size };
		file->size += (off_t)size;
		file->places++;
		__atomic_add_fetch(&spill->size, size, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&spill->lock);
	return place;
}

/* What could not be written takes no space. The next write tries a new file. */
static void undo_place(struct spill *spill, struct spill_place place, size_t size)
{
	pthread_mutex_lock(&spill->lock);
	place.file->size -= (off_t)size;
	__atomic_sub_fetch(&spill->size, size, __ATOMIC_RELAXED);
	spill->newest = NULL;
	pthread_mutex_unlock(&spill->lock);
	spill_release(spill, place);
}

struct spill_place spill_write(struct spill *spill, const void *bytes, size_t size)
{
	spill->write_errno = obstacle_to(spill, size);
	if (spill->write_errno)
		return (struct spill_place){ 0 };

	struct spill_place place = take_place(spill, size);

	if (place.file && transfer(place, (void *)bytes, size, true))
		return place;
	spill->write_errno = errno;
	if (place.file)
		undo_place(spill, place, size);
	return (struct spill_place){ 0 };
}

bool spill_read(struct spill_place place, void *bytes, size_t size)
{
	return transfer(place, bytes, size, false);
}

void spill_release(struct spill *spill, struct spill_place place)
{
	struct spill_file *file = place.file;

	pthread_mutex_lock(&spill->lock);

	bool is_last = !--file->places;

	if (is_last && file == spill->newest)
		spill->newest = NULL;
	pthread_mutex_unlock(&spill->lock);
	if (!is_last)
		return;
	close(file->fd);
	__atomic_sub_fetch(&spill->size, file->size, __ATOMIC_RELAXED);
	free(file);
}

bool spill_is_in_the_way(struct spill *spill)
{
	return size_held(spill) &&
	       disk_reserve_free_space(&spill->reserve, spill->empty_file) < spill->reserve.size;
}

void spill_explain(const struct spill *spill, struct error *error)
{
	if (spill->write_errno != ERROR_DISK_RESERVE)
		error_set(error, "cannot write to %s: %s; set TMPDIR to a folder with room",
			  spill_folder(), strerror(spill->write_errno));
	else if (spill->limit == SIZE_LIMIT)
		error_set(error, "it has reached its limit of 1 GB; trace less with -e");
	else
		error_set(
			error,
			"it leaves the rest of %s to other programs; set TMPDIR to a folder with more room",
			spill_folder());
}
