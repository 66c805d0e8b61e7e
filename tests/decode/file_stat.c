/* The status of files. */
/* also: -v -X verbose */
/* also: -v -X raw */
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "file_support.h"

static void real_calls(void)
{
	struct stat *status = edge_alloc(sizeof(*status));
	struct statx *extended = edge_alloc(sizeof(*extended));
	int fd = create_file("file", "text");

	REQUIRE(symlink("file", "link") == 0);
	CALL(SYS_stat, "link", status);
	CALL(SYS_stat, "/dev/null", status);
	CALL(SYS_stat, "missing", status);
	CALL(SYS_stat, NULL, NULL);
	CALL(SYS_lstat, "link", status);
	CALL(SYS_fstat, DIRTY(fd), status);
	CALL(SYS_fstat, fd, (char *)status + 1);
	CALL(SYS_newfstatat, AT_FDCWD, ".", status, 0);
	CALL(SYS_newfstatat, fd, "", status, DIRTY(AT_EMPTY_PATH));
	CALL(SYS_statx, AT_FDCWD, "file", 0, STATX_BASIC_STATS, extended);
	CALL(SYS_statx, AT_FDCWD, "link", AT_SYMLINK_NOFOLLOW, STATX_ALL, extended);
	CALL(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, INT_MAX, extended);
	CALL(SYS_statx, AT_FDCWD, "missing", 0, 0, extended);
}

static void stat_contents(void)
{
	struct stat *status = edge_alloc(sizeof(*status));

	status->st_rdev = makedev(0x12345, 0x6789a);
	status->st_atim = (struct timespec){ 0, 1 };
	status->st_mtim = (struct timespec){ -1, 999999999 };
	status->st_ctim = (struct timespec){ 1500000000, 1000000000 };
	for (mode_t type = 0; type <= S_IFMT; type += S_IFIFO) {
		status->st_mode = type | 0751;
		CALL(SYS_stat, "file", status);
	}
	for (uint64_t mode = 0; mode != NO_MORE_FLAGS; mode = next_flags(mode, 32)) {
		status->st_mode = (mode_t)mode;
		CALL(SYS_lstat, "file", status);
	}
	CALL(SYS_stat, "file", edge_pattern(sizeof(*status)));
	CALL(SYS_stat, "file", memset(status, 0xff, sizeof(*status)));
	CALL(SYS_stat, "file", edge_pattern(sizeof(*status) - 1));
}

static void statx_contents(void)
{
	struct statx *status = edge_pattern(sizeof(*status));

	status->stx_btime = (struct statx_timestamp){ .tv_sec = 1500000000, .tv_nsec = 5 };
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32)) {
		CALL(SYS_newfstatat, -1, NULL, NULL, flags);
		status->stx_mask = (uint32_t)flags;
		status->stx_attributes = 0;
		CALL(SYS_statx, -1, "file", flags, flags, status);
		status->stx_attributes = UINT64_MAX;
		CALL(SYS_statx, -1, "file", ~flags, ~flags, status);
	}
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 64)) {
		status->stx_attributes = status->stx_attributes_mask = flags;
		CALL(SYS_statx, -1, "file", 0, 0, status);
	}
	CALL(SYS_statx, -1, "file", 0, 0, edge_pattern(sizeof(*status) - 1));
}

int main(void)
{
	enter_scratch_directory();
	real_calls();
	remove_scratch_directory();

	FAKE_CALLS(SYS_stat, SYS_lstat, SYS_newfstatat, SYS_statx);
	stat_contents();
	statx_contents();
	return 0;
}
