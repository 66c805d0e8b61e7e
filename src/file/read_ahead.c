#include "file/read_ahead.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/memory.h"

#define SLOT_COUNT 8
#define SLOT_SIZE ((size_t)128 << 10)

/* A larger batch has no others read ahead of it, and its memory is not kept. */
#define LARGE_BATCH ((size_t)8 << 20)

struct slot {
	struct buffer batch;
	u64 position;
};

struct reader {
	struct input input;
	struct input *source;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t change;
	struct slot slots[SLOT_COUNT];
	u64 filled;
	u64 taken;
	bool ended;
	bool closing;
};

/* Once the slots are full it waits until half are free, so that it is woken less often. */
static bool await_room(struct reader *reader)
{
	const struct slot *latest = &reader->slots[(reader->filled - 1) % SLOT_COUNT];
	bool is_large = latest->batch.size > LARGE_BATCH;

	if (is_large || reader->filled - reader->taken == SLOT_COUNT) {
		while (reader->filled - reader->taken > (is_large ? 0 : SLOT_COUNT / 2) &&
		       !reader->closing)
			pthread_cond_wait(&reader->change, &reader->lock);
	}
	return !reader->closing;
}

/* Joins small batches, since each costs the caller a flush of its output. */
static bool fill_slot(struct input *source, struct slot *slot, struct buffer *further)
{
	bool has_more = source->next(source, &slot->batch);

	if (!has_more)
		slot->batch.size = 0;
	while (has_more && slot->batch.size < SLOT_SIZE &&
	       (has_more = source->next(source, further)))
		buffer_add(&slot->batch, further->bytes ?: "", further->size);
	slot->position = source->position;
	return has_more;
}

static void *fill_slots(void *context)
{
	struct reader *reader = context;
	struct buffer further = { 0 };

	pthread_mutex_lock(&reader->lock);
	while (!reader->ended && await_room(reader)) {
		struct slot *slot = &reader->slots[reader->filled % SLOT_COUNT];

		pthread_mutex_unlock(&reader->lock);

		bool has_more = fill_slot(reader->source, slot, &further);

		pthread_mutex_lock(&reader->lock);
		reader->filled++;
		reader->ended = !has_more;
		pthread_cond_signal(&reader->change);
	}
	pthread_mutex_unlock(&reader->lock);
	buffer_free(&further);
	return NULL;
}

static bool next(struct input *input, struct buffer *batch)
{
	struct reader *reader = container_of(input, struct reader, input);

	pthread_mutex_lock(&reader->lock);
	while (reader->filled == reader->taken && !reader->ended)
		pthread_cond_wait(&reader->change, &reader->lock);

	bool has_more = reader->filled != reader->taken;

	if (has_more) {
		struct slot *slot = &reader->slots[reader->taken++ % SLOT_COUNT];
		struct buffer spare = *batch;

		if (spare.capacity > 2 * LARGE_BATCH)
			buffer_free(&spare);
		*batch = slot->batch;
		slot->batch = spare;
		input->position = slot->position;
		if (reader->filled - reader->taken == SLOT_COUNT / 2 || batch->size > LARGE_BATCH)
			pthread_cond_signal(&reader->change);
	}
	pthread_mutex_unlock(&reader->lock);
	return has_more;
}

static bool close_reader(struct input *input, struct error *error)
{
	struct reader *reader = container_of(input, struct reader, input);
	struct input *source = reader->source;

	pthread_mutex_lock(&reader->lock);
	reader->closing = true;
	pthread_cond_signal(&reader->change);
	pthread_mutex_unlock(&reader->lock);
	pthread_join(reader->thread, NULL);
	for (size_t i = 0; i < SLOT_COUNT; i++)
		buffer_free(&reader->slots[i].batch);
	free(reader);
	return source->close(source, error);
}

struct input *read_ahead(struct input *input)
{
	struct reader *reader = allocate(1, sizeof(*reader));
	sigset_t all, old;

	*reader = (struct reader){
		.input = { input->info, input->call_settings, input->position, NULL, next,
			   close_reader },
		.source = input,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.change = PTHREAD_COND_INITIALIZER,
	};
	/* Signals are for the caller's thread, where a script may be waiting for them. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	bool started = !pthread_create(&reader->thread, NULL, fill_slots, reader);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (started)
		return &reader->input;
	free(reader);
	return input;
}
