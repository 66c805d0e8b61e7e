#include "capture/marks/mark_lane.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/memory.h"
#include "capture/clock.h"
#include "event/definitions.h"
#include "event/mark.h"

/* Only literals are kept, so no honest program comes near it. */
#define SITES_SIZE_LIMIT (64U << 20)

struct site {
	size_t size;
	char format[];
};

void mark_sites_free(struct mark_sites *sites)
{
	size_t position = 0;

	for (struct site *site; (site = id_map_next(&sites->by_id, &position));)
		free(site);
	id_map_free(&sites->by_id);
}

/* Returns its id, or 0 if there are too many. */
static u32 define_site(struct mark_sites *sites, const char *shared, size_t size,
		       struct buffer *batch)
{
	char format[SPOOR_FORMAT_LIMIT];
	struct site *site;

	memcpy(format, shared, size);

	u32 id = XXH32(format, size, 0) >> 1 | 1;

	for (; (site = id_map_find(&sites->by_id, id)); id++) {
		if (site->size == size && !memcmp(site->format, format, size))
			return id;
	}
	if (sites->size > SITES_SIZE_LIMIT)
		return 0;
	site = allocate(1, sizeof(*site) + size);
	site->size = size;
	memcpy(site->format, format, size);
	sites->size += sizeof(*site) + size;
	id_map_put(&sites->by_id, id, site);
	add_definition(batch, DEFINE_MARK_SITE, id, format, size);
	return id;
}

static bool give_up(struct mark_lane *lane)
{
	lane->memory->damaged = true;
	return false;
}

static void note_losses(struct mark_lane *lane, u32 total)
{
	if ((s32)(total - lane->losses_reported) > 0)
		lane->losses_due = total - lane->losses_reported;
}

/* Moves to a chunk with an unread entry. Returns false if there is none. */
static bool find_entry(struct mark_lane *lane)
{
	struct mark_memory *memory = lane->memory;

	for (;;) {
		const struct spoor_chunk *chunk = mark_memory_chunk(memory, lane->chunk);
		/* A chunk that has a successor has stopped growing. */
		u32 next = chunk ? READ_SHARED(chunk->next)
				 : READ_SHARED(memory->shared->lanes[lane->index].first_chunk);

		lane->used = chunk ? READ_SHARED(chunk->used) : 0;
		if (lane->used > SPOOR_CHUNK_SIZE || lane->used < lane->offset)
			return give_up(lane);
		if (lane->offset < lane->used)
			return true;
		if (!next)
			return false;
		if (!mark_memory_chunk(memory, next) || !*lane->chunk_allowance)
			return give_up(lane);
		if (chunk)
			clear_shared_bit(memory->shared->chunks_taken, lane->chunk);
		--*lane->chunk_allowance;
		lane->chunk = next;
		lane->offset = sizeof(*chunk);
		note_losses(lane, READ_SHARED(mark_memory_chunk(memory, next)->lost));
	}
}

static const char *unread_bytes(const struct mark_lane *lane)
{
	return (const char *)lane->memory->shared + (size_t)lane->chunk * SPOOR_CHUNK_SIZE +
	       lane->offset;
}

static bool read_entry(struct mark_lane *lane)
{
	const struct spoor_entry *entry = &lane->next;

	if (lane->used - lane->offset < sizeof(*entry))
		return give_up(lane);
	lane->next = *(const volatile struct spoor_entry *)unread_bytes(lane);
	__builtin_prefetch(unread_bytes(lane) + 512);
	return sizeof(*entry) + RECORD_ALIGN(entry->size) <= lane->used - lane->offset ||
	       give_up(lane);
}

/*
 * Finds the next record's time. An entry that is older than the stream has come was unfinished when
 * the stream passed, so the later time is just as true of it.
 */
static inline bool look_ahead(struct mark_lane *lane)
{
	bool has_entry = lane->offset < lane->used || find_entry(lane);

	if (!has_entry && !lane->losses_due)
		note_losses(lane, lane->losses_seen);
	if (lane->memory->damaged)
		return false;
	if (lane->losses_due || !has_entry)
		return lane->losses_due;
	if (!read_entry(lane))
		return false;

	u64 time = lane->next.time - lane->clock_offset;

	if (time <= lane->watermark)
		lane->feed.time = MAX(time, lane->feed.time);
	/* A time in the future is not the kernel's, and would hold up the lane. */
	return time <= lane->watermark || time > clock_now() + MERGER_MARGIN;
}

static void add_loss(struct mark_lane *lane, struct buffer *batch)
{
	struct loss_record loss = { lane->task, lane->losses_due };

	loss.task.head.kind = RECORD_LOSS;
	loss.task.head.size = sizeof(loss);
	loss.task.head.time = lane->feed.time;
	buffer_add(batch, &loss, sizeof(loss));
	lane->losses_reported += lane->losses_due;
	lane->losses_due = 0;
}

static inline bool add_mark(struct mark_lane *lane, u8 flags, struct piece piece, const char *bytes,
			    struct buffer *batch)
{
	struct record *record = add_mark_record(batch, &lane->task, flags, piece, bytes);

	record->time = lane->feed.time;
	record->cpu = lane->next.cpu < CPU_LIMIT ? lane->next.cpu : 0;
	lane->has_spoken = true;
	return true;
}

static bool add_formatted(struct mark_lane *lane, const char *bytes, struct buffer *batch)
{
	const struct spoor_entry *entry = &lane->next;
	struct piece piece = { entry->format_size, entry->size, PIECE_MARK_FORMAT };

	if (entry->format_size > MIN(entry->size, SPOOR_FORMAT_LIMIT))
		return false;
	if (entry->slot < SPOOR_FORMAT_SLOTS) {
		u32 *id = &lane->site_ids[entry->slot];

		if (entry->format_size)
			*id = define_site(lane->sites, bytes, entry->format_size, batch);
		if (!*id)
			return false;
		piece = (struct piece){ *id, entry->size - entry->format_size,
					PIECE_MARK_ARGUMENTS };
		bytes += entry->format_size;
	}
	return add_mark(lane, MARK_MESSAGE, piece, bytes, batch);
}

static bool add_entry(struct mark_lane *lane, struct buffer *batch)
{
	static const u8 flags[] = {
		[SPOOR_TEXT] = MARK_MESSAGE,
		[SPOOR_BEGIN] = MARK_BEGIN,
		[SPOOR_END] = MARK_END,
		[SPOOR_INTEGER] = MARK_COUNTER,
		[SPOOR_REAL] = MARK_COUNTER | MARK_REAL,
	};
	const struct spoor_entry *entry = &lane->next;
	const char *bytes = unread_bytes(lane) + sizeof(*entry);
	struct piece piece = { .size = entry->size, .kind = PIECE_MARK_TEXT };

	lane->offset += sizeof(*entry) + RECORD_ALIGN(entry->size);

	if (entry->kind >= SPOOR_FORMATTED)
		return entry->kind == SPOOR_FORMATTED && add_formatted(lane, bytes, batch);
	if (entry->kind >= SPOOR_INTEGER) {
		if (piece.size < sizeof(piece.key))
			return false;
		memcpy(&piece.key, bytes, sizeof(piece.key));
		bytes += sizeof(piece.key);
		piece.size -= sizeof(piece.key);
	}
	return add_mark(lane, flags[entry->kind], piece, bytes, batch);
}

static void apply_renames(struct mark_lane *lane, u64 time)
{
	struct task_record *first = (struct task_record *)lane->renames.bytes;

	while (lane->renames.size && first->head.time <= time) {
		memcpy(lane->task.comm, first->comm, COMM_SIZE);
		lane->renames.size -= sizeof(*first);
		memmove(first, first + 1, lane->renames.size);
	}
}

static bool take(struct feed *feed, u64 until, struct buffer *batch, size_t size)
{
	struct mark_lane *lane = container_of(feed, struct mark_lane, feed);

	do {
		apply_renames(lane, feed->time);

		if (lane->losses_due)
			add_loss(lane, batch);
		else if (!add_entry(lane, batch))
			return give_up(lane);
		if (!look_ahead(lane))
			return false;
	} while (feed->time <= until && batch->size < size);
	return true;
}

bool mark_lane_advance(struct mark_lane *lane, u64 floor, u64 watermark, u32 *chunk_allowance)
{
	/* A lane is no older than its request, which the stream may not have reached. */
	lane->feed = (struct feed){ MAX(floor, lane->feed.time), take };
	lane->watermark = watermark;
	lane->chunk_allowance = chunk_allowance;
	/* Read first, so that all entries from before these losses will be found. */
	lane->losses_seen = READ_SHARED(lane->memory->shared->lanes[lane->index].lost);
	apply_renames(lane, floor);
	return lane->feed.time <= watermark && look_ahead(lane);
}

void mark_lane_free(struct mark_lane *lane)
{
	struct spoor_buffer *shared = lane->memory->shared;

	if (READ_SHARED(shared->owner) & SPOOR_OWNER_MASK) {
		if (lane->chunk)
			clear_shared_bit(shared->chunks_taken, lane->chunk);
		shared->lanes[lane->index] = (struct spoor_lane){ 0 };
		clear_shared_bit(shared->lanes_taken, lane->index);
	}
	buffer_free(&lane->renames);
	free(lane);
}
