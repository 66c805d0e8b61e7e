/* perf_event_open, with every size of its attributes and every kind of event. */
#include <linux/perf_event.h>

#include "patterns.h"

static struct perf_event_attr *attributes(uint32_t type, uint32_t size, enum pattern pattern)
{
	struct perf_event_attr *event = patterned(size < 64 ? 64 : size, pattern);

	event->type = type;
	event->size = size;
	return event;
}

static void open_event(const void *event)
{
	CALL(SYS_perf_event_open, event, DIRTY(0), DIRTY(-1), DIRTY(-1), 0);
}

static void use_events(void)
{
	const uint64_t odd[] = { 0x10106, 0x20203, 0x300, 0x5000000, 0x100000001, -1 };

	for (int type = 0; type <= PERF_TYPE_MAX; type++) {
		struct perf_event_attr *event = attributes(type, 128, PATTERN_ZEROS);

		for (event->config = 0; event->config < 13; event->config++) {
			event->bp_type = event->config;
			open_event(event);
		}
		for (size_t i = 0; i < ARRAY_SIZE(odd); i++) {
			event->config = odd[i];
			open_event(event);
		}
	}
}

static void use_bits(void)
{
	uint64_t *words = (uint64_t *)attributes(PERF_TYPE_SOFTWARE, 144, PATTERN_OFFSETS);

	for (int bit = 0; bit < 40; bit++) {
		words[3] = words[4] = words[5] = words[9] = 1ULL << bit;
		CALL(SYS_perf_event_open, words, -1, bit, 0, 1UL << bit);
	}
}

int main(void)
{
	/* The kernel refuses these, and corrects the size. */
	open_event(attributes(PERF_TYPE_SOFTWARE, 1, PATTERN_ZEROS));
	open_event(attributes(PERF_TYPE_SOFTWARE, 4097, PATTERN_ZEROS));

	FAIL_CALLS(EACCES, SYS_perf_event_open);
	for (int size = 0; size < 150; size++) {
		open_event(attributes(PERF_TYPE_RAW, size, PATTERN_ONES));
		open_event(attributes(PERF_TYPE_BREAKPOINT, size, PATTERN_OFFSETS));
	}
	for (int readable = 4; readable <= 72; readable += 4) {
		uint32_t *words = patterned(readable + 4, PATTERN_ZEROS);

		words[1] = 80;
		open_event(words);
	}
	open_event(NULL);
	open_event(UNREADABLE);
	use_events();
	use_bits();
}
