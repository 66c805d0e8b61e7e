/* The old and the new interface for mounting. No call reaches the kernel. */
/* also: -s 300 */
#include <linux/mount.h>

#include "support.h"

#define NR_OPEN_TREE_ATTR 467
#define CURRENT_DIRECTORY DIRTY(-100)

static char *text;

static void make_calls_with(unsigned long flags)
{
	CALL(SYS_mount, text, text, text, flags, text);
	CALL(SYS_mount, 0, UNREADABLE, text, flags | MS_REMOUNT, text);
	CALL(SYS_mount, 0, 0, text, flags | MS_MGC_VAL, text);
	CALL(SYS_umount2, text, flags);
	CALL(SYS_fsopen, text, flags);
	CALL(SYS_fsmount, 1, flags, flags);
	CALL(SYS_fspick, CURRENT_DIRECTORY, text, flags);
	CALL(SYS_open_tree, 1, text, flags);
	CALL(SYS_move_mount, CURRENT_DIRECTORY, text, 1, UNREADABLE, flags);
	CALL(SYS_mount_setattr, -1, 0, flags, EDGE_NEW(struct mount_attr, flags, 0, flags, 1), 32);
	CALL(NR_OPEN_TREE_ATTR, -1, 0, flags, EDGE_NEW(struct mount_attr, 0, flags, 0, flags), 32);
}

static void configuration(void)
{
	static const int sizes[] = { -100, -1, 0, 1, 40, 1 << 20, (1 << 20) + 1 };
	char *key = memset(edge_alloc(260), 'k', 259);

	for (int command = -1; command < 10; command++) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			CALL(SYS_fsconfig, 1, DIRTY(command), key + i, text, DIRTY(sizes[i]));
	}
}

static void attribute_sizes(void)
{
	static const unsigned long sizes[] = { 0, 31, 32, 33, 40, 100, 4096, 4097, -1 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CALL(SYS_mount_setattr, -1, 0, 0, edge_alloc(31), sizes[i]);
		CALL(SYS_mount_setattr, -1, 0, 0, edge_alloc(40), sizes[i]);
		CALL(SYS_mount_setattr, -1, 0, 0, memset(edge_alloc(4096), 1, 4096), sizes[i]);
	}
}

int main(void)
{
	text = edge_string("/no/such/path/that/is/longer/than/a/string");
	FAIL_CALLS(EPERM, SYS_mount, SYS_umount2, SYS_pivot_root, SYS_fsopen, SYS_fsconfig,
		   SYS_fsmount, SYS_fspick, SYS_open_tree, NR_OPEN_TREE_ATTR, SYS_move_mount,
		   SYS_mount_setattr);
	for (int bit = 0; bit <= 32; bit++)
		make_calls_with(1UL << bit);
	make_calls_with(0);
	make_calls_with(-1);
	configuration();
	attribute_sizes();
	CALL(SYS_pivot_root, text, UNREADABLE);
	return 0;
}
