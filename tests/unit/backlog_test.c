/* What goes in comes out in order, whether it waited in memory, on disk, or found no room. */
#include "capture/backlog.h"

#include <stdlib.h>

#include "check.h"

static uint64_t put, taken;

static void put_one(struct backlog *backlog, struct buffer *batch)
{
	for (uint64_t count = 1 + random_below(BATCH_SIZE / sizeof(put)); count; count--, put++)
		buffer_add(batch, &put, sizeof(put));
	backlog_put(backlog, batch);
	CHECK(batch->size == 0);
}

static bool take_one(struct backlog *backlog, struct buffer *batch)
{
	if (!backlog_take(backlog, batch))
		return false;
	for (size_t i = 0; i < batch->size / sizeof(taken); i++)
		CHECK(((uint64_t *)batch->bytes)[i] == taken++);
	return true;
}

static void put_and_take_at_random(void)
{
	struct backlog *backlog = backlog_new(3 * BATCH_SIZE);
	struct buffer in = { 0 }, out = { 0 };
	struct error error;

	for (int round = 0; round < 40; round++) {
		for (uint64_t count = random_below(12); count; count--)
			put_one(backlog, &in);
		for (uint64_t count = random_below(14); count && taken < put; count--)
			CHECK(take_one(backlog, &out));
		CHECK(backlog_size(backlog) == (put - taken) * sizeof(put));
	}
	backlog_close(backlog);
	while (take_one(backlog, &out))
		;
	CHECK(taken == put && backlog_check(backlog, &error));
	buffer_free(&in);
	buffer_free(&out);
	backlog_free(backlog);
}

static void stay_small_and_moving_while_full(void)
{
	struct backlog *backlog = backlog_new(3 * BATCH_SIZE);
	struct buffer in = { 0 }, out = { 0 };
	struct error why;

	for (int round = 0; round < 100; round++) {
		while (!backlog_is_full(backlog, &why)) {
			put_one(backlog, &in);
			CHECK(backlog_size(backlog) < 12 * BATCH_SIZE);
		}
		CHECK(strstr(why.message, "TMPDIR") != NULL);
		for (int takes = 0; backlog_is_full(backlog, &why); takes++)
			CHECK(takes < 6 && take_one(backlog, &out));
	}
	buffer_free(&in);
	buffer_free(&out);
	backlog_free(backlog);
}

int main(void)
{
	put_and_take_at_random();
	setenv("TMPDIR", "/dev/null", true);
	put_and_take_at_random();
	stay_small_and_moving_while_full();
	return 0;
}
