#include "capture/backlog.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <time.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/free_memory.h"
#include "base/memory.h"
#include "base/time_units.h"
#include "capture/process/own_tasks.h"
#include "capture/spill.h"

#define LONGEST_WAIT (100 * NS_PER_MS)
#define COMPRESSION_LEVEL (-1)

/* The plain batches may take this part of it, and so may the compressed ones. */
#define SHARE_OF_FREE_MEMORY 8

/* At one time, as the rings wait meanwhile. */
#define MOVING_STEP ((size_t)16 << 20)

/* A batch: plain, or compressed in memory, or compressed in a file. */
struct entry {
	STAILQ_ENTRY(entry) in_queue;
	struct buffer data;
	size_t plain_size; /* if it is compressed, else 0 */
	size_t packed_size;
	struct spill_place place;
};

struct backlog {
	size_t memory_limit;
	struct spill *spill;

	/* The writer's. */
	ZSTD_CCtx *packer;
	struct buffer packed;

	/* The reader's. */
	ZSTD_DCtx *unpacker;
	struct buffer read_back;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	STAILQ_HEAD(, entry) queue;
	struct entry *newest; /* NULL unless it is plain, and may grow */
	struct buffer spare;  /* the last one emptied, still warm in the cache */

	/* Newer than the queue: less than a batch, which would compress badly. */
	struct buffer rest;

	_Atomic uint64_t size;
	_Atomic uint64_t taken;
	size_t plain_size;
	size_t packed_size;
	size_t packed_in_memory;

	/*
	 * A batch that found no room in the files stays in memory, and the backlog is full until
	 * the reader has taken twice as much. So it shrinks, and yet moves with every batch that is
	 * read, even if that frees no file.
	 */
	size_t owed;

	_Atomic int read_errno;
	bool closed;
	bool abandoned;
};

struct backlog *backlog_new(size_t memory_limit)
{
	struct backlog *backlog = allocate(1, sizeof(*backlog));
	uint64_t share = free_memory() / SHARE_OF_FREE_MEMORY;

	backlog->memory_limit = MAX(MIN(memory_limit, share), BATCH_SIZE);
	backlog->spill = spill_new();
	init_inheriting_mutex(&backlog->lock);
	pthread_cond_init(&backlog->changed, NULL);
	STAILQ_INIT(&backlog->queue);
	return backlog;
}

static void free_entry(struct backlog *backlog, struct entry *entry)
{
	if (entry->place.file)
		spill_release(backlog->spill, entry->place);
	buffer_free(&entry->data);
	free(entry);
}

/* With the lock. */
static struct entry *remove_oldest(struct backlog *backlog)
{
	struct entry *entry = STAILQ_FIRST(&backlog->queue);

	if (!entry)
		return NULL;
	STAILQ_REMOVE_HEAD(&backlog->queue, in_queue);
	if (entry == backlog->newest)
		backlog->newest = NULL;
	backlog->plain_size -= entry->plain_size ? 0 : entry->data.size;
	backlog->packed_size -= entry->packed_size;
	backlog->packed_in_memory -= entry->place.file ? 0 : entry->packed_size;
	backlog->owed -= MIN(entry->packed_size, backlog->owed);
	backlog->owed = MIN(backlog->owed, backlog->packed_size);
	return entry;
}

static void drop_all(struct backlog *backlog)
{
	for (struct entry *entry; (entry = remove_oldest(backlog));)
		free_entry(backlog, entry);
}

void backlog_free(struct backlog *backlog)
{
	if (!backlog)
		return;
	drop_all(backlog);
	spill_free(backlog->spill);
	ZSTD_freeCCtx(backlog->packer);
	ZSTD_freeDCtx(backlog->unpacker);
	buffer_free(&backlog->packed);
	buffer_free(&backlog->read_back);
	buffer_free(&backlog->spare);
	buffer_free(&backlog->rest);
	free(backlog);
}

static void swap_buffers(struct buffer *a, struct buffer *b)
{
	struct buffer old = *a;

	*a = *b;
	*b = old;
}

/* A buffer that grows by itself could be twice as large. */
static struct buffer exact_buffer(size_t size)
{
	return (struct buffer){ reallocate(NULL, size, 1), size, size };
}

static bool has_room_for_plain(const struct backlog *backlog)
{
	return backlog->plain_size < backlog->memory_limit;
}

static void add_plain(struct backlog *backlog, struct buffer *batch)
{
	struct entry *entry = backlog->newest = allocate(1, sizeof(*entry));

	swap_buffers(&entry->data, batch);
	swap_buffers(batch, &backlog->spare);
	STAILQ_INSERT_TAIL(&backlog->queue, entry, in_queue);
	backlog->plain_size += entry->data.size;
}

/* With the lock. Returns false if `batch` has to be compressed, with the rest before it. */
static bool keep_plain(struct backlog *backlog, struct buffer *batch)
{
	struct buffer *rest = &backlog->rest;

	if (rest->size) {
		buffer_add(rest, batch->bytes, batch->size);
		swap_buffers(rest, batch);
		rest->size = 0;
	}
	if (backlog->newest && MAX(backlog->newest->data.size, batch->size) < BATCH_SIZE) {
		buffer_add(&backlog->newest->data, batch->bytes, batch->size);
		backlog->plain_size += batch->size;
	} else if (has_room_for_plain(backlog)) {
		add_plain(backlog, batch);
	} else if (batch->size < BATCH_SIZE) {
		swap_buffers(rest, batch);
	} else {
		return false;
	}
	return true;
}

/* Returns NULL if zstd has no memory. */
static struct entry *pack(struct backlog *backlog, const struct buffer *batch)
{
	size_t room = ZSTD_compressBound(batch->size);
	char *packed = buffer_reserve(&backlog->packed, room);

	backlog->packer = backlog->packer ?: ZSTD_createCCtx();
	if (!backlog->packer)
		return NULL;

	size_t size = ZSTD_compressCCtx(backlog->packer, packed, room, batch->bytes, batch->size,
					COMPRESSION_LEVEL);

	if (ZSTD_isError(size))
		return NULL;

	struct entry *entry = allocate(1, sizeof(*entry));

	*entry = (struct entry){ .plain_size = batch->size,
				 size,
				 spill_write(backlog->spill, packed, size) };
	if (!entry->place.file) {
		entry->data = exact_buffer(size);
		memcpy(entry->data.bytes, packed, size);
	}
	return entry;
}

/* With the lock, which it gives up meanwhile. */
static void keep_packed(struct backlog *backlog, struct buffer *batch)
{
	backlog->newest = NULL;
	pthread_mutex_unlock(&backlog->lock);

	struct entry *entry = pack(backlog, batch);

	pthread_mutex_lock(&backlog->lock);
	if (!entry)
		return add_plain(backlog, batch);
	STAILQ_INSERT_TAIL(&backlog->queue, entry, in_queue);
	backlog->packed_size += entry->packed_size;
	backlog->packed_in_memory += entry->data.size;
	backlog->owed = entry->place.file ? 0 : backlog->owed + 2 * entry->packed_size;
}

void backlog_put(struct backlog *backlog, struct buffer *batch)
{
	if (!batch->size)
		return;
	pthread_mutex_lock(&backlog->lock);
	if (!backlog->abandoned) {
		backlog->size += batch->size;
		if (!keep_plain(backlog, batch))
			keep_packed(backlog, batch);
	}
	batch->size = 0;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->changed);
}

/* How much more may be kept beside `held` bytes. */
static uint64_t memory_allowance(size_t held)
{
	uint64_t share = (free_memory() + held) / SHARE_OF_FREE_MEMORY;

	return share - MIN(share, held);
}

bool backlog_is_full(struct backlog *backlog, struct error *why)
{
	pthread_mutex_lock(&backlog->lock);

	bool is_open = backlog->abandoned || has_room_for_plain(backlog);
	size_t owed = backlog->owed, held = backlog->packed_in_memory;

	pthread_mutex_unlock(&backlog->lock);
	if (is_open || (!owed && (held < backlog->memory_limit || memory_allowance(held))))
		return false;
	if (owed)
		spill_explain(backlog->spill, why);
	else
		error_set(why, "both disk and memory are short; make room");
	return true;
}

/* With the lock. The oldest go first, so that whole files are freed. */
static void move_to_memory(struct backlog *backlog, size_t allowance)
{
	struct entry *entry;

	STAILQ_FOREACH(entry, &backlog->queue, in_queue)
	{
		if (!entry->place.file)
			continue;
		if (entry->packed_size > allowance)
			return;
		entry->data = exact_buffer(entry->packed_size);
		if (!spill_read(entry->place, entry->data.bytes, entry->packed_size)) {
			buffer_free(&entry->data);
			return;
		}
		spill_release(backlog->spill, entry->place);
		entry->place.file = NULL;
		backlog->packed_in_memory += entry->packed_size;
		allowance -= entry->packed_size;
	}
}

void backlog_tend(struct backlog *backlog)
{
	if (!spill_is_in_the_way(backlog->spill))
		return;
	pthread_mutex_lock(&backlog->lock);

	uint64_t allowance = memory_allowance(backlog->packed_in_memory);

	move_to_memory(backlog, MIN(allowance, MOVING_STEP));
	pthread_mutex_unlock(&backlog->lock);
}

void backlog_close(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->closed = true;
	pthread_cond_signal(&backlog->changed);
	pthread_mutex_unlock(&backlog->lock);
}

void backlog_abandon(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->abandoned = true;
	backlog->size = 0;
	drop_all(backlog);
	pthread_cond_signal(&backlog->changed);
	pthread_mutex_unlock(&backlog->lock);
}

/* Sets errno if it fails. */
static bool unpack(struct backlog *backlog, const struct entry *entry, struct buffer *batch)
{
	char *packed = entry->data.bytes;

	if (entry->place.file) {
		packed = buffer_reserve(&backlog->read_back, entry->packed_size);
		if (!spill_read(entry->place, packed, entry->packed_size))
			return false;
	}
	backlog->unpacker = backlog->unpacker ?: ZSTD_createDCtx();
	errno = backlog->unpacker ? EIO : ENOMEM;
	if (!backlog->unpacker ||
	    ZSTD_decompressDCtx(backlog->unpacker, buffer_reserve(batch, entry->plain_size),
				entry->plain_size, packed, entry->packed_size) != entry->plain_size)
		return false;
	batch->size = entry->plain_size;
	return true;
}

static bool is_empty(const struct backlog *backlog)
{
	return STAILQ_EMPTY(&backlog->queue) && !backlog->rest.size;
}

/* With the lock. Returns false at the end. */
static bool await_batch(struct backlog *backlog)
{
	uint64_t end = read_nanoseconds(CLOCK_MONOTONIC) + LONGEST_WAIT;
	struct timespec deadline = { (time_t)(end / NS_PER_SECOND), (long)(end % NS_PER_SECOND) };

	while (is_empty(backlog) && !backlog->closed && !backlog->abandoned) {
		if (pthread_cond_clockwait(&backlog->changed, &backlog->lock, CLOCK_MONOTONIC,
					   &deadline))
			break;
	}
	return !backlog->abandoned && !(backlog->closed && is_empty(backlog));
}

bool backlog_take(struct backlog *backlog, struct buffer *batch)
{
	batch->size = 0;
	pthread_mutex_lock(&backlog->lock);

	bool goes_on = await_batch(backlog);
	struct entry *entry = goes_on ? remove_oldest(backlog) : NULL;

	if (goes_on && !entry) {
		swap_buffers(batch, &backlog->rest);
	} else if (entry && !entry->plain_size) {
		swap_buffers(batch, &entry->data);
		swap_buffers(&entry->data, &backlog->spare);
	}

	size_t size = batch->size + (entry ? entry->plain_size : 0);

	backlog->size -= size;
	backlog->taken += size;
	pthread_mutex_unlock(&backlog->lock);
	if (!entry)
		return goes_on;

	bool ok = !entry->plain_size || unpack(backlog, entry, batch);

	if (!ok) {
		backlog->read_errno = errno;
		backlog_abandon(backlog);
	}
	free_entry(backlog, entry);
	return ok;
}

uint64_t backlog_size(struct backlog *backlog)
{
	return backlog->size;
}

uint64_t backlog_taken(struct backlog *backlog)
{
	return backlog->taken;
}

bool backlog_check(struct backlog *backlog, struct error *error)
{
	return !backlog->read_errno ||
	       FAIL(error,
		    "could not read back the backlog in %s: %s, so the trace ends early; set TMPDIR to another folder",
		    spill_folder(), strerror(backlog->read_errno));
}
