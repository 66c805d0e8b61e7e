/* What goes in comes out in order, whether it waited in memory or on disk. */
#include "capture/backlog.h"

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

int main(void)
{
	struct backlog *backlog = backlog_new(3 * BATCH_SIZE);
	struct buffer in = { 0 }, out = { 0 };
	struct error error;

	for (int round = 0; round < 40; round++) {
		for (uint64_t count = random_below(12); count; count--)
			put_one(backlog, &in);
		for (uint64_t count = random_below(14); count && taken < put; count--)
			CHECK(take_one(backlog, &out));
	}
	backlog_close(backlog);
	while (take_one(backlog, &out))
		;
	CHECK(taken == put && backlog_check(backlog, &error));
	buffer_free(&in);
	buffer_free(&out);
	backlog_free(backlog);
	return 0;
}
