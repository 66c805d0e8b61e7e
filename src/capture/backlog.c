#include "capture/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/time_units.h"

#define PATIENCE (100 * NS_PER_MS)

struct backlog {
	pthread_mutex_t lock;
	pthread_cond_t changed;

	/* A circle of batches. They are older than any in the file. */
	struct buffer *slots;
	size_t slot_count;
	size_t first;
	size_t count;
	struct buffer spare; /* the last one emptied, still warm in the cache */

	/* Batches, each after its size. */
	int file;
	off_t written;
	off_t read;
	int fault;

	bool closed;
	bool abandoned;
};

struct backlog *backlog_new(size_t memory_limit)
{
	struct backlog *backlog = allocate(1, sizeof(*backlog));

	pthread_mutex_init(&backlog->lock, NULL);
	pthread_cond_init(&backlog->changed, NULL);
	backlog->slot_count = memory_limit / BATCH_SIZE ?: 1;
	backlog->slots = allocate(backlog->slot_count, sizeof(*backlog->slots));
	backlog->file = -1;
	return backlog;
}

void backlog_free(struct backlog *backlog)
{
	if (!backlog)
		return;
	for (size_t i = 0; i < backlog->slot_count; i++)
		buffer_free(&backlog->slots[i]);
	buffer_free(&backlog->spare);
	if (backlog->file >= 0)
		close(backlog->file);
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

/* Called with the lock, which it gives up meanwhile: only this thread moves `written`. */
static bool spill(struct backlog *backlog, struct buffer *batch)
{
	if (backlog->read == backlog->written)
		backlog->read = backlog->written = 0;

	off_t offset = backlog->written;

	pthread_mutex_unlock(&backlog->lock);
	if (backlog->file < 0)
		backlog->file = open_spill_file();

	bool ok = backlog->file >= 0 &&
		  transfer(backlog->file, &batch->size, sizeof(batch->size), offset, true) &&
		  transfer(backlog->file, batch->bytes, batch->size,
			   offset + (off_t)sizeof(batch->size), true);
	int fault = errno;

	pthread_mutex_lock(&backlog->lock);
	if (ok)
		backlog->written += (off_t)(sizeof(batch->size) + batch->size);
	else
		backlog->fault = fault;
	return ok;
}

static bool keep_in_memory(struct backlog *backlog, struct buffer *batch)
{
	struct buffer *last =
		&backlog->slots[(backlog->first + backlog->count - 1) % backlog->slot_count];

	if (backlog->read != backlog->written)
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
	off_t offset = backlog->read;
	size_t size = 0;

	pthread_mutex_unlock(&backlog->lock);

	bool ok = transfer(backlog->file, &size, sizeof(size), offset, false) &&
		  transfer(backlog->file, buffer_reserve(batch, size), size,
			   offset + (off_t)sizeof(size), false);
	int fault = errno;

	batch->size = ok ? size : 0;
	size += sizeof(size);
	fallocate(backlog->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, (off_t)size);
	pthread_mutex_lock(&backlog->lock);
	backlog->read += (off_t)size;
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
	while (!backlog->count && backlog->read == backlog->written && !backlog->closed) {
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
	} else if (backlog->read != backlog->written && !backlog->abandoned) {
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
