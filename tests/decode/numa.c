/* NUMA policies and the moving of pages. */
#include "support.h"

static void node_masks(void)
{
	static const unsigned long counts[] = { 0, 1, 2, 64, 65, 66, 129, 130, -63, -62, -1 };
	unsigned long words[] = { 0x8000000000000001, 0 };
	void *mask = EDGE_COPY(words);

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		CALL(SYS_set_mempolicy, 2, mask, counts[i]);
		CALL(SYS_get_mempolicy, EDGE_NEW(int, i), mask, counts[i], UNREADABLE, i);
		CALL(SYS_migrate_pages, DIRTY(-1), counts[i], mask, UNREADABLE);
	}
	CALL(SYS_mbind, UNREADABLE, -1, 1, memset(edge_alloc(400), 1, 400), 3000, -1);
}

static void moves(void)
{
	void *pages[] = { 0, UNREADABLE, (void *)-1 };
	int numbers[] = { 1, -ENOENT, -5000 };

	for (int count = 0; count < 5; count++)
		CALL(SYS_move_pages, 0, count, EDGE_COPY(pages), EDGE_COPY(numbers),
		     EDGE_COPY(numbers), count);
}

#define NUMA_CALLS                                                                          \
	SYS_mbind, SYS_set_mempolicy, SYS_get_mempolicy, SYS_migrate_pages, SYS_move_pages, \
		SYS_set_mempolicy_home_node

int main(void)
{
	CALL(SYS_get_mempolicy, edge_alloc(4), edge_alloc(128), 1024);

	FAKE_CALLS(NUMA_CALLS);
	node_masks();
	moves();

	FAIL_CALLS(EINVAL, NUMA_CALLS);
	node_masks();
	moves();
	for (int bit = 0; bit < 64; bit++) {
		CALL(SYS_mbind, 0, 0, 1UL << bit, 0, 0, 1UL << bit);
		CALL(SYS_set_mempolicy, 1UL << bit | 0x8001);
	}
	for (int policy = -1; policy < 9; policy++)
		CALL(SYS_set_mempolicy, DIRTY(policy));
	CALL(SYS_set_mempolicy_home_node, -1, -1, -1, -1);
	return 0;
}
