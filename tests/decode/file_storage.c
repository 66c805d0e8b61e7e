/* A file's size, its space on disk, and its pages in the cache. */
#include "file_support.h"

#define SYS_CACHESTAT 451

int main(void)
{
	uint64_t *range = edge_pattern(16);

	enter_scratch_directory();

	int fd = create_file("file", "text");

	CALL(SYS_truncate, "file", 100);
	CALL(SYS_truncate, NULL, -1);
	CALL(SYS_ftruncate, DIRTY(fd), 10);
	CALL(SYS_ftruncate, fd, INT64_MIN);
	CALL(SYS_fallocate, fd, 0, 0, 4096);
	CALL(SYS_readahead, fd, 0, 4096);
	CALL(SYS_readahead, -1, -2, -3);
	for (int advice = -1; advice < 8; advice++)
		CALL(SYS_fadvise64, fd, -1, -2, DIRTY(advice));
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32)) {
		CALL(SYS_fallocate, -1, flags, -2, -3);
		CALL(SYS_sync_file_range, -1, -2, -3, flags);
	}
	CALL(SYS_CACHESTAT, fd, edge_alloc(16), edge_alloc(40), 0);
	CALL(SYS_CACHESTAT, fd, range, edge_alloc(40), DIRTY(-1));
	remove_scratch_directory();

	/* Real ones could wait for the whole machine's writes. */
	FAKE_CALLS(SYS_sync, SYS_syncfs, SYS_fsync, SYS_fdatasync, SYS_CACHESTAT);
	CALL(SYS_sync);
	CALL(SYS_syncfs, fd);
	CALL(SYS_fsync, DIRTY(fd));
	CALL(SYS_fdatasync, -1);
	CALL(SYS_CACHESTAT, fd, range, edge_pattern(40), 0);
	CALL(SYS_CACHESTAT, fd, range + 1, edge_pattern(39), 0);
	CALL(SYS_CACHESTAT, fd, NULL, NULL, 1);
	return 0;
}
