#include "file/perf/perf_deferred.h"

#include <stdlib.h>

#include "base/memory.h"

/* A thread may sleep for the rest of the recording. */
#define HELD_SIZE_LIMIT ((size_t)256 << 20)

struct deferring_thread {
	struct user_chain *latest; /* a sample with its cookie may still follow it */
	u64 oldest_possible;	   /* the chains with a lower number can no longer come */
};

struct user_chain {
	u64 cookie;
	u64 number;
	struct deferring_thread *thread;
	size_t users;
	u64 *frames; /* NULL until they have come */
	size_t count;

	/*
	 * Copies of what the thread has mapped meanwhile. The one frame after an execve lies in one
	 * of them, which alone is kept then, and is given out before the first sample.
	 */
	struct held_record *mappings;
};

struct held_record {
	struct held_record *next;
	struct user_chain *chain; /* or NULL */
	u64 time;
	size_t size;
	u64 bytes[];
};

static struct held_record *copy_record(const struct perf_record *record, u64 time)
{
	size_t size = record->header.size;
	struct held_record *held = reallocate(NULL, 1, sizeof(*held) + size);

	*held = (struct held_record){ .time = time, sizeof(*held) + size };
	memcpy(held->bytes, record->body.end - size, size);
	return held;
}

static bool maps_first_frame(const struct held_record *mapping, const struct user_chain *chain)
{
	struct cursor body = perf_record_at(mapping->bytes).body;

	cursor_u64(&body);

	u64 start = cursor_u64(&body);

	return chain->count && *chain->frames - start < cursor_u64(&body);
}

static void drop_mappings(struct user_chain *chain, bool keeps_first_frame)
{
	struct held_record *next = chain->mappings;

	chain->mappings = NULL;
	for (struct held_record *mapping; (mapping = next);) {
		next = mapping->next;
		mapping->next = NULL;
		if (keeps_first_frame && !chain->mappings && maps_first_frame(mapping, chain))
			chain->mappings = mapping;
		else
			free(mapping);
	}
}

static void release(struct perf_deferred *deferred, struct user_chain *chain)
{
	if (!chain || --chain->users)
		return;
	if (hash_map_find(&deferred->chains, chain->cookie) == chain)
		hash_map_remove(&deferred->chains, chain->cookie);
	drop_mappings(chain, false);
	free(chain->frames);
	free(chain);
}

static bool is_possible(const struct user_chain *chain)
{
	return chain->number >= chain->thread->oldest_possible;
}

static struct user_chain *chain_of(struct perf_deferred *deferred, u64 cookie, u32 tid)
{
	struct user_chain *chain = hash_map_find(&deferred->chains, cookie);

	if (chain && is_possible(chain))
		return chain;

	struct deferring_thread *thread = hash_map_ensure(&deferred->threads, tid, sizeof(*thread));

	release(deferred, thread->latest);
	chain = thread->latest = allocate(1, sizeof(*chain));
	*chain = (struct user_chain){ cookie, deferred->chain_count++, thread, .users = 1 };
	hash_map_put(&deferred->chains, cookie, chain);
	return chain;
}

static void take_frames(struct perf_deferred *deferred, const struct perf_event *event,
			struct perf_record record)
{
	u32 tid = perf_origin_of(event, &record).tid;
	u64 cookie = cursor_u64(&record.body), count = cursor_u64(&record.body);
	const u64 *frames = cursor_take(&record.body, count, sizeof(u64));

	if (record.body.overrun) {
		deferred->damaged_count++;
		return;
	}

	struct user_chain *chain = chain_of(deferred, cookie, tid);

	if (chain->frames)
		return;
	chain->frames = memcpy(allocate(count + 1, sizeof(u64)), frames, count * sizeof(u64));
	chain->count = count;
	chain->thread->oldest_possible = chain->number;
	drop_mappings(chain, true);
}

static void note_mapping(struct perf_deferred *deferred, const struct perf_record *record)
{
	struct cursor body = record->body;
	const struct deferring_thread *thread =
		hash_map_find(&deferred->threads, cursor_u64(&body) >> 32);
	struct user_chain *chain = thread ? thread->latest : NULL;

	if (!chain || chain->frames || chain->users == 1)
		return;

	struct held_record *mapping = copy_record(record, 0);

	mapping->next = chain->mappings;
	chain->mappings = mapping;
}

/* The frames that come after an execve are the new program's, though the cookie is the same. */
static void note_end(struct perf_deferred *deferred, struct perf_record record)
{
	if (record.header.type == PERF_RECORD_EXIT)
		cursor_u64(&record.body);
	else if (record.header.type == PERF_RECORD_COMM &&
		 record.header.misc & PERF_RECORD_MISC_COMM_EXEC)
		cursor_u32(&record.body);
	else
		return;

	struct deferring_thread *thread =
		hash_map_find(&deferred->threads, cursor_u32(&record.body));

	if (!thread)
		return;
	thread->oldest_possible = deferred->chain_count;
	release(deferred, thread->latest);
	thread->latest = NULL;
}

/* Returns the chain that the record needs, or NULL. */
static struct user_chain *examine(struct perf_deferred *deferred, const struct perf_record *record)
{
	const struct perf_event *event = perf_event_of(deferred->header, record);
	struct perf_sample sample;

	if (event && record->header.type == KERNEL_CALLCHAIN_DEFERRED)
		take_frames(deferred, event, *record);
	else if (record->header.type == PERF_RECORD_MMAP ||
		 record->header.type == PERF_RECORD_MMAP2)
		note_mapping(deferred, record);
	else if (record->header.type != PERF_RECORD_SAMPLE)
		note_end(deferred, *record);
	else if (event && event->attributes.sample_type & PERF_SAMPLE_CALLCHAIN &&
		 perf_sample_parse(event, record->body, &sample) && sample.chain_count >= 2 &&
		 sample.chain[sample.chain_count - 2] == CONTEXT_USER_DEFERRED)
		return chain_of(deferred, sample.chain[sample.chain_count - 1], sample.tid);
	return NULL;
}

bool perf_deferred_hold(struct perf_deferred *deferred, const struct timed_record *timed)
{
	struct user_chain *chain = examine(deferred, &timed->record);

	if (!chain && !deferred->first)
		return false;

	struct held_record *held = copy_record(&timed->record, timed->time);

	held->chain = chain;
	if (chain)
		chain->users++;
	*(deferred->first ? &deferred->last->next : &deferred->first) = held;
	deferred->last = held;
	deferred->held_size += held->size;
	return true;
}

bool perf_deferred_next(struct perf_deferred *deferred, struct timed_record *timed)
{
	struct held_record *held = deferred->first;

	if (deferred->given) {
		release(deferred, deferred->given->chain);
		free(deferred->given);
		deferred->given = NULL;
	}
	if (!held || (held->chain && !held->chain->frames && is_possible(held->chain) &&
		      !deferred->has_ended && deferred->held_size < HELD_SIZE_LIMIT))
		return false;
	if (held->chain && held->chain->frames && held->chain->mappings) {
		deferred->given = held->chain->mappings;
		held->chain->mappings = NULL;
		*timed = (struct timed_record){ perf_record_at(deferred->given->bytes) };
		return true;
	}
	*timed = (struct timed_record){ perf_record_at(held->bytes), held->time };
	if (held->chain) {
		timed->deferred_chain = held->chain->frames;
		timed->deferred_count = held->chain->count;
	}
	deferred->first = held->next;
	deferred->held_size -= held->size;
	deferred->given = held;
	return true;
}

void perf_deferred_free(struct perf_deferred *deferred)
{
	struct timed_record unused;

	deferred->has_ended = true;
	while (perf_deferred_next(deferred, &unused))
		;
	HASH_MAP_FOR_EACH (struct deferring_thread, thread, &deferred->threads)
		release(deferred, thread->latest);
	hash_map_free_with(&deferred->threads, free);
	hash_map_free(&deferred->chains);
}
