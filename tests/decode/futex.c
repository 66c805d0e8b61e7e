/* Every futex operation, the newer futex calls, and robust lists. */
#include <linux/futex.h>
#include <time.h>

#include "support.h"

enum {
	NR_FUTEX_WAKE = 454,
	NR_FUTEX_WAIT = 455,
	NR_FUTEX_REQUEUE = 456
};

static void use_robust_lists(void)
{
	void **head = edge_alloc(sizeof(*head));
	size_t *length = edge_alloc(sizeof(*length));

	CALL(SYS_get_robust_list, DIRTY(0), head, length);
	CALL(SYS_get_robust_list, 0, UNREADABLE, length);
	CALL(SYS_set_robust_list, *head, *length);
	CALL(SYS_set_robust_list, NULL, -1L);
}

static void use_operations(int *word, struct timespec *timeout)
{
	const unsigned int changes[] = { 0, 0x12345678, 0x80000000, 0xf7000000, 0x0f000fff };

	for (int operation = 0; operation < 16; operation++) {
		for (int flags = 0; flags <= 0x200; flags += FUTEX_PRIVATE_FLAG)
			CALL(SYS_futex, word, DIRTY(operation | flags), DIRTY(-2), timeout,
			     word + 1, DIRTY(-1));
		CALL(SYS_futex, NULL, operation, 0, UNREADABLE, NULL, 5);
	}
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		CALL(SYS_futex, word, FUTEX_WAKE_OP, 1, 2, word, changes[i]);
}

static void use_newer_calls(int *word, struct timespec *timeout)
{
	struct futex_waitv some[] = { { 1, (uintptr_t)word, 0x82, 0 },
				      { -1, 0, -1, 5 },
				      { .flags = 0x10 } };
	struct futex_waitv *waiters = EDGE_COPY(some);
	struct futex_waitv *many = edge_alloc(130 * sizeof(*many));

	for (int count = 0; count < 5; count++)
		CALL(SYS_futex_waitv, waiters, DIRTY(count), count, timeout, DIRTY(count));
	for (int count = 127; count < 132; count++)
		CALL(SYS_futex_waitv, many, count, 0, NULL, -1);
	CALL(SYS_futex_waitv, many + 2, 129, 0, UNREADABLE, 0);
	CALL(SYS_futex_waitv, UNREADABLE, 200, 0, NULL, 0);
	for (int bit = 0; bit < 10; bit++) {
		CALL(NR_FUTEX_WAKE, word, 0xffffffffUL << bit, DIRTY(-bit), DIRTY(1 << bit));
		CALL(NR_FUTEX_WAIT, word, -1L, 0xffffffffUL >> bit, 3 << bit, timeout, bit);
	}
	for (int skipped = 0; skipped < 4; skipped++)
		CALL(NR_FUTEX_REQUEUE, waiters + skipped, DIRTY(skipped), DIRTY(-1), 2);
}

int main(void)
{
	int *word = EDGE_NEW(int, 1);
	struct timespec *timeout = EDGE_NEW(struct timespec, 0, 1000);

	use_robust_lists();
	CALL(SYS_futex, word, FUTEX_WAIT_PRIVATE, 1, timeout);
	CALL(SYS_futex, word, FUTEX_WAKE, 1);
	FAIL_CALLS(EAGAIN, SYS_futex, SYS_futex_waitv, NR_FUTEX_WAKE, NR_FUTEX_WAIT,
		   NR_FUTEX_REQUEUE);
	use_operations(word, timeout);
	use_newer_calls(word, timeout);
}
