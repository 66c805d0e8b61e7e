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

static void write_some(void)
{
	for (u64 count = random_below(40); count; count--) {
		struct ring *ring = rings[random_below(1 + random_below(RING_COUNT))].ring;
		u32 size = sizeof(struct record) + 8 * (1 + random_below(LARGEST / 8 - 4));
		u8 *start = ring->data + ring->head % RING_SIZE;

		if (ring->head - ring->tail + size > RING_SIZE)
			return;
		written++;
		memset(start, (u8)written, size);
		*(struct record *)start =
			(struct record){ size, RECORD_EXIT, .time = written * TICK };
		ring->head += size;
	}
}

static void take_up_to(struct merger *merger, u64 last)
{
	struct buffer batch = { 0 };

	CHECK(merger_advance(merger, last * TICK + TICK / 2));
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
	CHECK(taken == last);
	buffer_free(&batch);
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

	/* A record that is under way holds the stream back. */
	rings[3].ring->busy = true;
	CHECK(!merger_advance(merger, written * TICK));
	rings[3].ring->busy = false;
	take_up_to(merger, written);

	merger_free(merger);
	for (int i = 0; i < RING_COUNT; i++)
		free(rings[i].ring);
	return 0;
}
