/* Reading, writing, seeking, and moving data between descriptors. */
/* also: -s 4 */
#include <sys/uio.h>

#include "file_support.h"

static const char text[] = "The first line is longer than strings are shown.\n\t\"2\"\\\x01"
			   "7\xff";

static void buffers(int fd)
{
	char *buffer = edge_alloc(64);

	CALL(SYS_read, DIRTY(fd), buffer, 32);
	CALL(SYS_read, fd, buffer, 64);
	CALL(SYS_read, fd, buffer, 64);
	CALL(SYS_read, -1, buffer, -1);
	CALL(SYS_pread64, fd, buffer, 33, 1);
	CALL(SYS_pread64, fd, NULL, 1, 0);
	CALL(SYS_pread64, fd, buffer, 1, -1);
	CALL(SYS_write, fd, EDGE_COPY(text), sizeof(text));
	CALL(SYS_write, fd, NULL, 0);
	CALL(SYS_write, fd, UNREADABLE, 0);
	CALL(SYS_write, -1, buffer + 60, 5);
	CALL(SYS_write, -1, buffer, 1000);
	CALL(SYS_pwrite64, fd, "\0001", 2, 3);
	CALL(SYS_pwrite64, fd, UNREADABLE, 2, INT64_MIN);

	for (int whence = -1; whence <= SEEK_HOLE + 1; whence++)
		CALL(SYS_lseek, fd, whence - 1, DIRTY(whence));
	CALL(SYS_lseek, fd, 1L << 33, SEEK_SET);
}

static void vectors(int fd)
{
	struct iovec parts[] = { { edge_pattern(3), 3 },
				 { NULL, 0 },
				 { edge_pattern(200), 200 },
				 { edge_alloc(1), 1 } };
	struct iovec *vector = EDGE_COPY(parts);
	struct iovec *many = edge_alloc(40 * sizeof(*many));

	CALL(SYS_lseek, fd, 0, SEEK_SET);
	CALL(SYS_readv, fd, vector, 4);
	CALL(SYS_readv, fd, vector, 4);
	CALL(SYS_readv, fd, vector, 0);
	CALL(SYS_readv, -1, vector, 4);
	CALL(SYS_preadv, fd, vector, 3, 2);
	CALL(SYS_preadv, fd, vector, 3, -1);
	CALL(SYS_preadv2, fd, vector, 1, 5, 0xbad, RWF_HIPRI);
	CALL(SYS_writev, fd, vector, 4);
	CALL(SYS_writev, fd, vector, 5);
	CALL(SYS_writev, fd, vector, -1);
	CALL(SYS_writev, fd, vector + 4, 1);
	CALL(SYS_writev, fd, NULL, 0);
	CALL(SYS_writev, fd, many, 40);
	CALL(SYS_writev, -1, (&(struct iovec[]){ { NULL, SIZE_MAX }, { "ab", 2 } }), 2);
	CALL(SYS_writev, fd, EDGE_NEW(struct iovec, UNREADABLE, 2), 1);
	CALL(SYS_pwritev, fd, vector, 2, 7);
	CALL(SYS_pwritev2, fd, vector, 1, -1, 0, RWF_APPEND);
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32)) {
		CALL(SYS_preadv2, -1, vector, 1, 1L << 40, 0, flags);
		CALL(SYS_pwritev2, -1, NULL, 1, 0, 0, flags);
	}
}

static void transfers(int fd)
{
	int copy = create_file("copy", "");
	int64_t *offset = EDGE_NEW(int64_t, 1);
	int ends[2];

	REQUIRE(pipe(ends) == 0);
	CALL(SYS_sendfile, copy, fd, offset, 3);
	CALL(SYS_sendfile, copy, fd, offset, 0);
	CALL(SYS_sendfile, copy, fd, NULL, 3);
	CALL(SYS_sendfile, -1, -2, EDGE_NEW(int64_t, -5), -1);
	CALL(SYS_sendfile, copy, fd, (char *)offset + 1, 3);
	CALL(SYS_copy_file_range, fd, offset, copy, EDGE_NEW(int64_t, 9), 2, 0);
	CALL(SYS_copy_file_range, fd, NULL, copy, UNREADABLE, -1, DIRTY(-1));
	CALL(SYS_splice, fd, offset, ends[1], NULL, 2, SPLICE_F_MORE);
	CALL(SYS_splice, ends[0], NULL, copy, EDGE_NEW(int64_t, -1), 2, SPLICE_F_NONBLOCK);
	CALL(SYS_vmsplice, ends[1], EDGE_NEW(struct iovec, edge_string("abc"), 3), 1, 0);
	CALL(SYS_vmsplice, ends[1], UNREADABLE, 2, SPLICE_F_GIFT);
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32))
		CALL(SYS_tee, ends[0], -1, 1, flags);
}

int main(void)
{
	enter_scratch_directory();

	int fd = create_file("file", text);

	buffers(fd);
	vectors(fd);
	transfers(fd);
	remove_scratch_directory();
	return 0;
}
