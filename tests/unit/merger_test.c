/* Records of any size, written to any rings, come out whole and in order, however rings wrap. */
#include "capture/merger.h"

#include "base/memory.h"
#include "check.h"

#define RING_COUNT 7
#define RING_SIZE 4096
#define LARGEST 512
#define TICK (4 * MERGER_MARGIN)

static struct ring_view rings[RING_COUNT];
static u64 written, taken;

static bool write_one(struct ring *ring)
{
	u32 size = sizeof(struct record) + 8 * (1 + random_below(LARGEST / 8 - 4));
	u8 *start = ring->data + ring->head % RING_SIZE;

	if (ring->head - ring->tail + size > RING_SIZE)
		return false;
	written++;
	memset(start, (u8)written, size);
	*(struct record *)start = (struct record){ size, RECORD_EXIT, .time = written * TICK };
	ring->head += size;
	return true;
}

static void write_some(void)
{
	for (u64 count = random_below(40); count; count--) {
		if (!write_one(rings[random_below(1 + random_below(RING_COUNT))].ring))
			return;
	}
}

static u64 just_after(u64 number)
{
	return number * TICK + TICK / 2;
}

static void take_due(struct merger *merger)
{
	struct buffer batch = { 0 };

	while (merger_has_more(merger)) {
		batch.size = 0;
		merger_take(merger, &batch, 1 + random_below(RING_SIZE));
		for (size_t at = 0; at < batch.size;) {
			const struct record *record = (const struct record *)(batch.bytes + at);

			at += record->size;
			CHECK(record->time == ++taken * TICK);
			CHECK((u8)batch.bytes[at - 1] == (u8)taken);
		}
	}
	buffer_free(&batch);
}

static void take_up_to(struct merger *merger, u64 last)
{
	CHECK(merger_advance(merger, just_after(last)));
	take_due(merger);
	CHECK(taken == last);
}

/* Whenever the reader comes, some writer is in the middle of a record. */
static void check_progress_past_held_rings(struct merger *merger, bool same_ring)
{
	for (int round = 0; round < 100; round++) {
		struct ring *held = rings[same_ring ? 0 : round % RING_COUNT].ring;
		u64 before = written;

		write_one(held);
		held->busy = true;
		CHECK(!merger_advance(merger, just_after(written)));
		take_due(merger);
		CHECK(taken == before);
		held->busy = false;
	}
	take_up_to(merger, written);
}

int main(void)
{
	for (int i = 0; i < RING_COUNT; i++)
		rings[i] = (struct ring_view){
			aligned_alloc(CACHE_LINE, sizeof(struct ring) + RING_SIZE + LARGEST),
			RING_SIZE
		};
	for (int i = 0; i < RING_COUNT; i++)
		*rings[i].ring = (struct ring){ 0 };

	struct merger *merger = merger_new(rings, RING_COUNT);

	for (int round = 0; round < 20000; round++) {
		write_some();
		take_up_to(merger, taken + random_below(written - taken + 1));
	}

	take_up_to(merger, written);

	/* A record that is under way holds the stream back, however often the reader comes. */
	u64 before = taken;

	rings[3].ring->busy = true;
	for (int round = 0; round < 3; round++) {
		write_one(rings[round].ring);
		CHECK(!merger_advance(merger, just_after(written)));
		take_due(merger);
		CHECK(taken == before);
	}
	rings[3].ring->busy = false;
	take_up_to(merger, written);

	check_progress_past_held_rings(merger, false);
	check_progress_past_held_rings(merger, true);

	merger_free(merger);
	for (int i = 0; i < RING_COUNT; i++)
		free(rings[i].ring);
	return 0;
}
