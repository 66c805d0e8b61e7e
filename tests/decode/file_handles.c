/* File handles. */
/*
 * differs: \[(-?\d+)\], (?:0x1|AT_HANDLE_MNT_ID_UNIQUE)\b
 * -- strace shows half of a 64-bit mount id
 */
#include "file_support.h"

#define MOUNT_ID_UNIQUE 1

static struct file_handle *new_handle(unsigned int claimed, size_t readable)
{
	struct file_handle *handle = edge_pattern(sizeof(*handle) + readable);

	handle->handle_bytes = claimed;
	return handle;
}

int main(void)
{
	static const unsigned int sizes[] = {
		0, 4, 40, MAX_HANDLE_SZ, MAX_HANDLE_SZ + 1, UINT_MAX
	};
	int *mount = EDGE_NEW(int, -3);

	enter_scratch_directory();

	int fd = create_file("file", "");

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		CALL(SYS_name_to_handle_at, AT_FDCWD, "file", new_handle(sizes[i], 200), mount, 0);
	CALL(SYS_name_to_handle_at, fd, "", new_handle(64, 64), NULL, DIRTY(AT_EMPTY_PATH));
	CALL(SYS_name_to_handle_at, AT_FDCWD, "file", new_handle(64, 64), edge_alloc(8),
	     MOUNT_ID_UNIQUE);
	CALL(SYS_name_to_handle_at, AT_FDCWD, "file", edge_alloc(4), mount, 0);
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32))
		CALL(SYS_name_to_handle_at, -1, "file", NULL, mount, flags);
	remove_scratch_directory();

	FAKE_CALLS(SYS_name_to_handle_at);
	FAIL_CALLS(ESTALE, SYS_open_by_handle_at);
	/* Faked, so that kernels before 6.12 show the difference too. */
	CALL(SYS_name_to_handle_at, -1, "file", new_handle(4, 4), EDGE_NEW(uint64_t, 0x100000002),
	     MOUNT_ID_UNIQUE);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CALL(SYS_name_to_handle_at, -1, "file", new_handle(sizes[i], 200), mount, 0);
		CALL(SYS_name_to_handle_at, -1, "file", new_handle(sizes[i], 4), UNREADABLE, 0);
		CALL(SYS_open_by_handle_at, fd, new_handle(sizes[i], 200), O_RDONLY);
		CALL(SYS_open_by_handle_at, AT_FDCWD, new_handle(sizes[i], 4), DIRTY(O_PATH));
	}
	CALL(SYS_name_to_handle_at, -1, "file", UNREADABLE, mount, 0);
	CALL(SYS_open_by_handle_at, -1, NULL, -1);
	CALL(SYS_open_by_handle_at, -1, edge_alloc(7), O_CREAT);
	return 0;
}
