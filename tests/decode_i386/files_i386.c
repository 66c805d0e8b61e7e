/* Files: split offsets, the three generations of stat, 16-bit owners, locks and directories. */
/* differs: ^sendfile(?:64)?\(.*\[\d+(\]) => (\[) -- 6.1 brackets each side of a change */
/*
 * differs: ^ustat\(.*, (0x\w+|\{f_tfree=2223211137, f_tinode=2290583173\})\) = 0
 * -- 6.1 shows only the address of a 32-bit struct ustat
 */
#include <sys/uio.h>

#include "support_i386.h"

enum {
	OLD_STAT_SIZE = 32,
	STAT_SIZE = 64,
	STAT64_SIZE = 96,
	STATFS_SIZE = 64,
	STATFS64_SIZE = 84,
};

/* The C library gives these names to one another, depending on the size of its off_t. */
enum {
	GET_LOCK = 5,
	SET_LOCK = 6,
	WAIT_FOR_LOCK = 7,
	WIDE_LOCKS = 7
};

static void transfer(int fd)
{
	void *buffer = edge_alloc(8);
	struct iovec parts[] = { { buffer, 3 }, { buffer + 3, 5 } };
	void *vector = EDGE_COPY(parts);
	int sink = open("/dev/null", O_WRONLY);

	CALL(SYS_readv, fd, vector, 2);
	CALL(SYS_writev, sink, vector, 3);
	CALL(SYS_pread64, fd, buffer, 8, 2, 0);
	CALL(SYS_pwrite64, sink, buffer, 8, WIDE_LOW, WIDE_HIGH);
	CALL(SYS_preadv, fd, vector, 2, 0, 1);
	CALL(SYS_pwritev, sink, vector, 2, WIDE_LOW, WIDE_HIGH);
	CALL(SYS_preadv2, fd, vector, 2, 1, 0, RWF_HIPRI);
	CALL(SYS_pwritev2, sink, vector, 2, WIDE_LOW, WIDE_HIGH, RWF_SYNC);
	CALL(SYS_vmsplice, -1, vector, 2, SPLICE_F_GIFT);
	CALL(SYS_lseek, fd, BOGUS, SEEK_SET);
	CALL(SYS__llseek, fd, 1, WIDE_LOW, buffer, SEEK_SET);
	CALL(SYS__llseek, fd, WIDE_HIGH, WIDE_LOW, buffer, SEEK_SET);
	CALL(SYS_sendfile, sink, fd, LONGS(1), 2);
	CALL(SYS_sendfile, -1, fd, LONGS(BOGUS), BOGUS);
	CALL(SYS_sendfile64, sink, fd, LONGS(1, 0), 2);
	CALL(SYS_sendfile64, -1, fd, LONGS(WIDE_LOW, WIDE_HIGH), BOGUS);
	CALL(SYS_copy_file_range, -1, TIME32, -1, TIME32, BOGUS, 0);
	CALL(SYS_splice, -1, TIME32, -1, TIME32, BOGUS, SPLICE_F_MORE);
}

static void list_directory(void)
{
	static const int numbers[] = { SYS_readdir, SYS_getdents, SYS_getdents64 };
	void *buffer = edge_alloc(512);

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		int fd = open(".", O_RDONLY | O_DIRECTORY);

		while (CALL(numbers[i], fd, buffer, i ? 512 : 1) > 0)
			continue;
		CALL(numbers[i], -1, buffer, BOGUS);
		close(fd);
	}
}

static void query_status(int fd)
{
	static const struct {
		int by_path, by_link, by_descriptor, size;
	} generations[] = {
		{ SYS_oldstat, SYS_oldlstat, SYS_oldfstat, OLD_STAT_SIZE },
		{ SYS_stat, SYS_lstat, SYS_fstat, STAT_SIZE },
		{ SYS_stat64, SYS_lstat64, SYS_fstat64, STAT64_SIZE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(generations); i++) {
		int size = generations[i].size;

		CALL(generations[i].by_path, "/dev/null", edge_alloc(size));
		CALL(generations[i].by_descriptor, fd, edge_alloc(size));
		FAKED(generations[i].by_link, "file", edge_pattern(size));
		FAKED(generations[i].by_link, "file", edge_pattern(size - 1));
	}
	CALL(SYS_fstatat64, AT_FDCWD, "/", edge_alloc(STAT64_SIZE), AT_SYMLINK_NOFOLLOW);
	CALL(SYS_statfs, "/proc", edge_alloc(STATFS_SIZE));
	CALL(SYS_statfs64, "/proc", STATFS64_SIZE, edge_alloc(STATFS64_SIZE));
	CALL(SYS_statfs64, "/proc", BOGUS, edge_alloc(STATFS64_SIZE));
	FAKED(SYS_fstatfs, fd, edge_pattern(STATFS_SIZE));
	FAKED(SYS_fstatfs64, fd, STATFS64_SIZE, edge_pattern(STATFS64_SIZE));
	FAKED(SYS_ustat, 0x801, edge_pattern(20));
}

static void lock(int fd)
{
	void *narrow = LONGS(F_WRLCK | SEEK_END << 16, BOGUS, 0xdeadbeef, 7);
	void *wide = LONGS(F_RDLCK | SEEK_CUR << 16, WIDE_LOW, WIDE_HIGH, 1, 2, 7);

	for (int command = GET_LOCK; command <= WAIT_FOR_LOCK; command++) {
		FAKED(SYS_fcntl, fd, command, narrow);
		FAKED(SYS_fcntl64, fd, command, narrow);
		FAKED(SYS_fcntl, fd, command + WIDE_LOCKS, wide);
		FAKED(SYS_fcntl64, fd, command + WIDE_LOCKS, wide);
	}
	for (int command = F_OFD_GETLK; command <= F_OFD_SETLKW; command++)
		FAKED(SYS_fcntl64, fd, command, wide);
	FAKED(SYS_fcntl64, fd, F_DUPFD, BOGUS);
	FAKED(SYS_fcntl64, fd, F_SETPIPE_SZ, BOGUS);
}

static void change(int fd)
{
	FAKED(SYS_truncate, "file", BOGUS);
	FAKED(SYS_ftruncate, fd, BOGUS);
	FAKED(SYS_truncate64, "file", WIDE_LOW, WIDE_HIGH);
	FAKED(SYS_ftruncate64, fd, WIDE_LOW, WIDE_HIGH);
	FAKED(SYS_fallocate, fd, FALLOC_FL_KEEP_SIZE, WIDE_LOW, WIDE_HIGH, 1, 2);
	FAKED(SYS_fadvise64, fd, WIDE_LOW, WIDE_HIGH, BOGUS, POSIX_FADV_RANDOM);
	FAKED(SYS_fadvise64_64, fd, WIDE_LOW, WIDE_HIGH, BOGUS, BOGUS, POSIX_FADV_RANDOM);
	FAKED(SYS_readahead, fd, WIDE_LOW, WIDE_HIGH, BOGUS);
	FAKED(SYS_sync_file_range, fd, WIDE_LOW, WIDE_HIGH, 1, 2, SYNC_FILE_RANGE_WRITE);
	FAKED(SYS_lookup_dcookie, WIDE_LOW, WIDE_HIGH, edge_alloc(4), 4);
	FAKED(SYS_fanotify_mark, fd, 1, 1, 0x80000000, AT_FDCWD, "file");

	FAKED(SYS_chown, "file", BOGUS, 0xffff);
	FAKED(SYS_lchown, "file", BOGUS, -1);
	FAKED(SYS_fchown, fd, BOGUS, 0xffff);
	FAKED(SYS_chown32, "file", BOGUS, 0xffff);
	FAKED(SYS_lchown32, "file", BOGUS, -1);
	FAKED(SYS_fchown32, fd, BOGUS, 0xffff);

	FAKED(SYS_utime, "file", LONGS(1500000000, BOGUS));
	FAKED(SYS_utimes, "file", LONGS(1500000000, 2, BOGUS, 0xdeadbeef));
	FAKED(SYS_futimesat, fd, "file", TIMER32);
	FAKED(SYS_utimensat, fd, "file", LONGS(1500000000, 2, BOGUS, UTIME_OMIT), 0);
	FAKED(SYS_utimensat_time64, fd, "file", LONGS(0, 1, 2, 0, 3, 0, UTIME_NOW, 0), 0);
}

int main(void)
{
	enter_scratch_directory();

	int fd = create_file("file", "some text in a file");

	transfer(fd);
	list_directory();
	remove_scratch_directory();
	query_status(fd);
	lock(fd);
	change(fd);
	return 0;
}
