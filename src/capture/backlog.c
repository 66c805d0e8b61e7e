#include "capture/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/time_units.h"

#define PATIENCE (100 * NS_PER_MS)
#define FILE_SIZE ((off_t)64 << 20)

/*
 * Holds batches, each after its size. Room is given back a file at a time: to punch holes, the
 * reader would have to lock the file that the rings are being emptied into, and wait for the disk.
 */
struct spill_file {
	struct spill_file *next;
	int fd;
	off_t written;
	off_t read;
};

struct backlog {
	pthread_mutex_t lock;
	pthread_cond_t changed;

	/* A circle of batches. They are older than any in the files. */
	struct buffer *slots;
	size_t slot_count;
	size_t first;
	size_t count;
	struct buffer spare; /* the last one emptied, still warm in the cache */

	struct spill_file *oldest;
	struct spill_file *newest;
	size_t spilled_count;
	int fault;

	bool closed;
	bool abandoned;
};

struct backlog *backlog_new(size_t memory_limit)
{
	struct backlog *backlog = allocate(1, sizeof(*backlog));
	pthread_mutexattr_t kind;

	/* A reader that is preempted with the lock must not hold up the real-time thread. */
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
	if (pthread_mutex_init(&backlog->lock, &kind))
		pthread_mutex_init(&backlog->lock, NULL);
	pthread_cond_init(&backlog->changed, NULL);
	backlog->slot_count = memory_limit / BATCH_SIZE ?: 1;
	backlog->slots = allocate(backlog->slot_count, sizeof(*backlog->slots));
	return backlog;
}

/* Returns the next. */
static struct spill_file *close_spill_file(struct spill_file *file)
{
	struct spill_file *next = file->next;

	close(file->fd);
	free(file);
	return next;
}

void backlog_free(struct backlog *backlog)
{
	if (!backlog)
		return;
	for (size_t i = 0; i < backlog->slot_count; i++)
		buffer_free(&backlog->slots[i]);
	buffer_free(&backlog->spare);
	while (backlog->oldest)
		backlog->oldest = close_spill_file(backlog->oldest);
	free(backlog->slots);
	free(backlog);
}

/* /tmp is often memory. */
static const char *spill_folder(void)
{
	const char *folder = getenv("TMPDIR");

	if (folder && *folder)
		return folder;
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

static int open_spill_file(void)
{
	int file = open(spill_folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);

	if (file >= 0)
		return file;

	char *name = format_string("%s/spoor-XXXXXX", spill_folder());

	file = mkostemp(name, O_CLOEXEC);
	if (file >= 0)
		unlink(name);
	free(name);
	return file;
}

static bool transfer(int file, void *bytes, size_t size, off_t offset, bool writing)
{
	for (size_t done = 0; done < size;) {
		char *next = (char *)bytes + done;
		ssize_t step = writing ? pwrite(file, next, size - done, offset + (off_t)done)
				       : pread(file, next, size - done, offset + (off_t)done);

		if (step <= 0) {
			errno = step ? errno : EIO;
			return false;
		}
		done += step;
	}
	return true;
}

/* If no further file can be opened, the newest grows. */
static struct spill_file *file_to_write(struct backlog *backlog)
{
	struct spill_file *file = backlog->newest;

	if (file && file->read == file->written)
		file->read = file->written = 0;
	if (file && file->written < FILE_SIZE)
		return file;

	int fd = file ? descriptor_keep(open_spill_file()) : open_spill_file();

	if (fd < 0)
		return file;
	backlog->newest = allocate(1, sizeof(*file));
	backlog->newest->fd = fd;
	*(file ? &file->next : &backlog->oldest) = backlog->newest;
	return backlog->newest;
}

/* Called with the lock, which it gives up meanwhile: only this thread moves `written`. */
static bool spill(struct backlog *backlog, struct buffer *batch)
{
	struct spill_file *file = file_to_write(backlog);

	if (!file) {
		backlog->fault = errno;
		return false;
	}

	off_t offset = file->written;

	pthread_mutex_unlock(&backlog->lock);

	bool ok = transfer(file->fd, &batch->size, sizeof(batch->size), offset, true) &&
		  transfer(file->fd, batch->bytes, batch->size, offset + (off_t)sizeof(batch->size),
			   true);
	int fault = errno;

	pthread_mutex_lock(&backlog->lock);
	if (!ok) {
		backlog->fault = fault;
		return false;
	}
	file->written += (off_t)(sizeof(batch->size) + batch->size);
	backlog->spilled_count++;
	return true;
}

static bool keep_in_memory(struct backlog *backlog, struct buffer *batch)
{
	struct buffer *last =
		&backlog->slots[(backlog->first + backlog->count - 1) % backlog->slot_count];

	if (backlog->spilled_count)
		return false;
	if (backlog->count && last->size + batch->size <= BATCH_SIZE) {
		buffer_add(last, batch->bytes, batch->size);
		return true;
	}
	if (backlog->count == backlog->slot_count)
		return false;
	backlog->slots[(backlog->first + backlog->count++) % backlog->slot_count] = *batch;
	*batch = backlog->spare;
	backlog->spare = (struct buffer){ 0 };
	return true;
}

void backlog_put(struct backlog *backlog, struct buffer *batch)
{
	if (!batch->size)
		return;
	pthread_mutex_lock(&backlog->lock);
	if (!backlog->abandoned && !keep_in_memory(backlog, batch) && !spill(backlog, batch)) {
		while (!backlog->abandoned && !keep_in_memory(backlog, batch))
			pthread_cond_wait(&backlog->changed, &backlog->lock);
	}
	batch->size = 0;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_broadcast(&backlog->changed);
}

static void set_flag(struct backlog *backlog, bool *flag)
{
	pthread_mutex_lock(&backlog->lock);
	*flag = true;
	pthread_cond_broadcast(&backlog->changed);
	pthread_mutex_unlock(&backlog->lock);
}

void backlog_close(struct backlog *backlog)
{
	set_flag(backlog, &backlog->closed);
}

void backlog_abandon(struct backlog *backlog)
{
	set_flag(backlog, &backlog->abandoned);
}

/* Like spill(), it works without the lock. */
static bool read_back(struct backlog *backlog, struct buffer *batch)
{
	struct spill_file *emptied = backlog->oldest, *file = emptied;
	size_t size = 0;

	while (file->read == file->written)
		file = backlog->oldest = file->next;

	off_t offset = file->read;

	pthread_mutex_unlock(&backlog->lock);
	while (emptied != file)
		emptied = close_spill_file(emptied);

	bool ok = transfer(file->fd, &size, sizeof(size), offset, false) &&
		  transfer(file->fd, buffer_reserve(batch, size), size,
			   offset + (off_t)sizeof(size), false);
	int fault = errno;

	batch->size = ok ? size : 0;
	pthread_mutex_lock(&backlog->lock);
	file->read += (off_t)(sizeof(size) + size);
	backlog->spilled_count--;
	if (!ok) {
		backlog->fault = fault;
		backlog->abandoned = true;
	}
	return ok;
}

/* Returns false if the time runs out. */
static bool await_batch(struct backlog *backlog)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += (time_t)((deadline.tv_nsec + PATIENCE) / NS_PER_SECOND);
	deadline.tv_nsec = (long)((deadline.tv_nsec + PATIENCE) % NS_PER_SECOND);
	while (!backlog->count && !backlog->spilled_count && !backlog->closed) {
		if (pthread_cond_clockwait(&backlog->changed, &backlog->lock, CLOCK_MONOTONIC,
					   &deadline))
			return false;
	}
	return true;
}

bool backlog_take(struct backlog *backlog, struct buffer *batch)
{
	bool found = false;

	batch->size = 0;
	pthread_mutex_lock(&backlog->lock);
	if (!await_batch(backlog)) {
		found = true;
	} else if (backlog->count) {
		buffer_free(&backlog->spare);
		backlog->spare = *batch;
		*batch = backlog->slots[backlog->first];
		backlog->slots[backlog->first] = (struct buffer){ 0 };
		backlog->first = (backlog->first + 1) % backlog->slot_count;
		backlog->count--;
		found = true;
	} else if (backlog->spilled_count && !backlog->abandoned) {
		found = read_back(backlog, batch);
	}
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_broadcast(&backlog->changed);
	return found;
}

bool backlog_check(struct backlog *backlog, struct error *error)
{
	return !backlog->fault ||
	       FAIL(error,
		    "could not keep the backlog of slow output in %s: %s; set TMPDIR to a folder with room",
		    spill_folder(), strerror(backlog->fault));
}
