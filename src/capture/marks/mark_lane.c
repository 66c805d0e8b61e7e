#include "capture/marks/mark_lane.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/records.h"
#include "event/definitions.h"
#include "event/mark.h"

/* Only literals are kept, so no honest program comes near it. */
#define SITES_SIZE_LIMIT (64U << 20)

/* A request to join can be held back by another thread's that is unfinished. */
#define JOIN_DELAY (100 * NS_PER_MS)

void mark_sites_free(struct mark_sites *sites)
{
	name_table_free(&sites->formats, NULL);
}

/* Returns its id, or 0 if there are too many. */
static u32 define_site(struct mark_sites *sites, const char *shared, size_t size,
		       struct buffer *batch)
{
	char format[SPOOR_FORMAT_LIMIT];

	memcpy(format, shared, size);

	const struct named *site = name_table_find(&sites->formats, format, size);

	if (!site && sites->formats.used <= SITES_SIZE_LIMIT) {
		sites->formats.row_size = sizeof(*site);
		site = name_table_row(&sites->formats, format, size);
		add_definition(batch, DEFINE_MARK_SITE, site->index + 1, format, size);
	}
	return site ? site->index + 1 : 0;
}

static bool mark_damaged(struct mark_lane *lane)
{
	lane->all->memory->damaged = true;
	return false;
}

static void note_losses(struct mark_lane *lane, u32 total)
{
	if ((s32)(total - lane->losses_reported) > 0)
		lane->losses_due = total - lane->losses_reported;
}

static u32 first_chunk(const struct mark_lane *lane)
{
	const struct mark_memory *memory = lane->all->memory;

	return memory->is_v1 ? READ_SHARED(memory->v1->lanes[lane->index].first_chunk)
			     : READ_SHARED(memory->shared->first_chunks[lane->index]);
}

/* Moves to a chunk with an unread entry. Returns false if there is none. */
static bool find_entry(struct mark_lane *lane)
{
	struct mark_memory *memory = lane->all->memory;

	for (;;) {
		const struct spoor_chunk *chunk = mark_memory_chunk(memory, lane->chunk);
		/* A chunk that has a successor has stopped growing. */
		u32 next = chunk ? READ_SHARED(chunk->next) : first_chunk(lane);

		lane->used = chunk ? READ_SHARED(chunk->used) : 0;
		if (lane->used > SPOOR_CHUNK_SIZE || lane->used < lane->offset)
			return mark_damaged(lane);
		if (lane->offset < lane->used)
			return true;
		if (!next)
			return false;
		if (!mark_memory_chunk(memory, next) || !lane->all->chunk_allowance)
			return mark_damaged(lane);
		if (chunk)
			mark_memory_free_chunk(memory, lane->chunk);
		--lane->all->chunk_allowance;
		lane->chunk = next;
		lane->offset = sizeof(*chunk);
		if (memory->is_v1)
			note_losses(lane, READ_SHARED(mark_memory_chunk(memory, next)->unused[0]));
	}
}

static const char *unread_bytes(const struct mark_lane *lane)
{
	return lane->all->memory->bytes + (size_t)lane->chunk * SPOOR_CHUNK_SIZE + lane->offset;
}

static bool read_entry(struct mark_lane *lane)
{
	const struct spoor_entry *entry = &lane->next;

	if (lane->used - lane->offset < sizeof(*entry))
		return mark_damaged(lane);
	lane->next = *(const volatile struct spoor_entry *)unread_bytes(lane);
	__builtin_prefetch(unread_bytes(lane) + 512);
	return sizeof(*entry) + RECORD_ALIGN(entry->size) <= lane->used - lane->offset ||
	       mark_damaged(lane);
}

/* Such an entry is published together with the mark after it. */
static bool change_thread(struct mark_lane *lane)
{
	if (lane->all->memory->is_v1)
		return mark_damaged(lane);
	lane->thread_number = lane->next.time;
	lane->thread = hash_map_find(&lane->all->threads, lane->thread_number);
	lane->offset += sizeof(lane->next);
	return read_entry(lane);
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
	if (lane->all->memory->damaged)
		return false;
	if (lane->losses_due || !has_entry)
		return lane->losses_due;
	if (!read_entry(lane) || (lane->next.kind == SPOOR_THREAD && !change_thread(lane)))
		return false;

	u64 time = lane->next.time - lane->all->clock_offset;

	if (!lane->thread && time <= lane->watermark && lane->watermark - time < JOIN_DELAY)
		return false;
	if (time <= lane->watermark)
		lane->feed.time = MAX(time, lane->feed.time);
	/* A time in the future is not the kernel's, and would hold up the lane. */
	return time <= lane->watermark || time > clock_now() + MERGER_MARGIN;
}

static void add_loss(struct mark_lane *lane, struct buffer *batch)
{
	add_loss_record(batch, (struct loss_record){ lane->thread->task, lane->losses_due },
			lane->feed.time);
	lane->losses_reported += lane->losses_due;
	lane->losses_due = 0;
	lane->all->has_overflowed = true;
}

struct record *add_entry_record(struct buffer *batch, const struct task_record *task,
				const struct spoor_entry *entry, const char *bytes)
{
	static const u8 flags[] = {
		[SPOOR_TEXT] = MARK_MESSAGE,
		[SPOOR_BEGIN] = MARK_BEGIN,
		[SPOOR_END] = MARK_END,
		[SPOOR_INTEGER] = MARK_COUNTER,
		[SPOOR_REAL] = MARK_COUNTER | MARK_REAL,
		[SPOOR_FORMATTED] = MARK_MESSAGE,
	};
	struct piece piece = { .size = entry->size, .kind = PIECE_MARK_TEXT };

	if (entry->kind >= ARRAY_SIZE(flags))
		return NULL;
	if (entry->kind == SPOOR_FORMATTED) {
		if (entry->format_size > MIN(entry->size, SPOOR_FORMAT_LIMIT))
			return NULL;
		piece = (struct piece){ entry->format_size, entry->size, PIECE_MARK_FORMAT };
	} else if (entry->kind >= SPOOR_INTEGER) {
		if (piece.size < sizeof(piece.key))
			return NULL;
		memcpy(&piece.key, bytes, sizeof(piece.key));
		bytes += sizeof(piece.key);
		piece.size -= sizeof(piece.key);
	}
	return add_mark_record(batch, task, flags[entry->kind], piece, bytes);
}

/* Returns the id of the format in the entry's slot, or 0. */
static u32 site_of(struct mark_lane *lane, const char *bytes, struct buffer *batch)
{
	const struct spoor_entry *entry = &lane->next;
	u32 *id = &lane->site_ids[entry->slot];

	if (entry->format_size > MIN(entry->size, SPOOR_FORMAT_LIMIT))
		return 0;
	if (entry->format_size)
		*id = define_site(lane->all->sites, bytes, entry->format_size, batch);
	return *id;
}

static bool add_entry(struct mark_lane *lane, struct buffer *batch)
{
	const struct spoor_entry *entry = &lane->next;
	const char *bytes = unread_bytes(lane) + sizeof(*entry);
	bool has_site = entry->kind == SPOOR_FORMATTED && entry->slot < SPOOR_FORMAT_SLOTS;
	u32 site = has_site ? site_of(lane, bytes, batch) : 0;

	lane->offset += sizeof(*entry) + RECORD_ALIGN(entry->size);
	if (has_site && !site)
		return false;
	if (!lane->thread) {
		lane->all->unknown_marks++;
		return true;
	}

	const struct task_record *task = &lane->thread->task;
	struct piece arguments = { site, entry->size - entry->format_size, PIECE_MARK_ARGUMENTS };
	struct record *record = site ? add_mark_record(batch, task, MARK_MESSAGE, arguments,
						       bytes + entry->format_size)
				     : add_entry_record(batch, task, entry, bytes);

	if (!record)
		return false;
	record->time = lane->feed.time;
	record->cpu = entry->cpu < CPU_LIMIT ? entry->cpu : 0;
	lane->thread->has_marked = true;
	return true;
}

void mark_thread_apply_renames(struct mark_thread *thread, u64 time)
{
	struct task_record *first = (struct task_record *)thread->renames.bytes;

	while (thread->renames.size && first->head.time <= time) {
		memcpy(thread->task.comm, first->comm, COMM_SIZE);
		thread->renames.size -= sizeof(*first);
		memmove(first, first + 1, thread->renames.size);
	}
}

static bool take(struct feed *feed, u64 until, struct buffer *batch, size_t size)
{
	struct mark_lane *lane = container_of(feed, struct mark_lane, feed);

	do {
		if (lane->thread)
			mark_thread_apply_renames(lane->thread, feed->time);
		if (lane->thread && lane->losses_due)
			add_loss(lane, batch);
		else if (!add_entry(lane, batch))
			return mark_damaged(lane);
		if (!look_ahead(lane))
			return false;
	} while (feed->time <= until && batch->size < size);
	return true;
}

bool mark_lane_advance(struct mark_lane *lane, u64 floor, u64 watermark)
{
	const struct mark_memory *memory = lane->all->memory;

	/* A lane is no older than its request, which the stream may not have reached. */
	lane->feed = (struct feed){ MAX(floor, lane->feed.time), take };
	lane->watermark = watermark;
	lane->thread = hash_map_find(&lane->all->threads, lane->thread_number);
	/* Read first, so that all entries from before these losses will be found. */
	if (memory->is_v1)
		lane->losses_seen = READ_SHARED(memory->v1->lanes[lane->index].lost);
	return lane->feed.time <= watermark && look_ahead(lane);
}

void mark_lane_free(struct mark_lane *lane)
{
	struct mark_memory *memory = lane->all->memory;

	if (memory->is_v1 && READ_SHARED(*memory->owner) & SPOOR_OWNER_MASK) {
		if (lane->chunk)
			mark_memory_free_chunk(memory, lane->chunk);
		memory->v1->lanes[lane->index] = (struct v1_lane){ 0 };
		clear_shared_bit(memory->v1->lanes_taken, lane->index);
	}
	free(lane);
}
