/* The permissions, owners and times of files. */
#include <sys/stat.h>
#include <sys/time.h>
#include <utime.h>

#include "file_support.h"

#define SYS_FCHMODAT2 452

static void permissions(int fd)
{
	CALL(SYS_access, "file", R_OK | W_OK);
	CALL(SYS_access, NULL, DIRTY(F_OK));
	CALL(SYS_faccessat, AT_FDCWD, "file", X_OK);
	CALL(SYS_chmod, "file", 0);
	CALL(SYS_fchmod, DIRTY(fd), 0xdead0000 | 01644);
	CALL(SYS_fchmodat, AT_FDCWD, "file", 07);
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32)) {
		CALL(SYS_faccessat2, -1, "file", flags, flags);
		CALL(SYS_FCHMODAT2, -1, "file", flags, flags);
		CALL(SYS_fchownat, -1, "file", flags, ~flags, flags);
	}
	CALL(SYS_umask, 0);
	CALL(SYS_umask, -1);
	CALL(SYS_umask, 022);
	CALL(SYS_chown, "file", -1, DIRTY(-1));
	CALL(SYS_lchown, "missing", 65535, -2);
	CALL(SYS_fchown, fd, getuid(), getgid());
}

static void times(int fd)
{
	/* Seconds and a fraction, twice: a pair of timevals or of timespecs. */
	static const long pairs[][4] = {
		{ 0, 0, 0, 5 },
		{ 1500000000, 123456, -1, 999999 },
		{ 5, 1000000, 5, 1000000000 },
		{ LONG_MAX, 0, LONG_MIN, -1 },
		{ 1, UTIME_NOW, 2, UTIME_OMIT },
		{ 1, 1L << 32 | UTIME_NOW, 1L << 40, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		long *pair = EDGE_COPY(pairs[i]);

		CALL(SYS_utime, "file", EDGE_NEW(struct utimbuf, pair[0], pair[2]));
		CALL(SYS_utimes, "file", pair);
		CALL(SYS_futimesat, AT_FDCWD, "file", pair);
		CALL(SYS_utimensat, fd, NULL, pair, 0);
	}
	CALL(SYS_utime, "file", NULL);
	CALL(SYS_utime, "file", edge_alloc(15));
	CALL(SYS_utimes, "file", edge_alloc(31));
	CALL(SYS_futimesat, fd, NULL, NULL);
	CALL(SYS_utimensat, AT_FDCWD, "file", NULL, AT_SYMLINK_NOFOLLOW);
	CALL(SYS_utimensat, AT_FDCWD, "file", edge_alloc(16), -1);
}

int main(void)
{
	enter_scratch_directory();

	int fd = create_file("file", "");

	permissions(fd);
	times(fd);
	remove_scratch_directory();
	return 0;
}
