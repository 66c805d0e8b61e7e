/* Asynchronous I/O, and the I/O priorities that it shares with ioprio_set. */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/uio.h>
#include <time.h>

#include "support.h"

static void real_read(void)
{
	aio_context_t *context = edge_alloc(sizeof(*context));
	struct iocb *read = EDGE_NEW(struct iocb, .aio_fildes = open("/dev/zero", O_RDONLY),
				     .aio_buf = (uintptr_t)edge_alloc(8), .aio_nbytes = 8);
	struct io_event *event = edge_alloc(sizeof(*event));
	struct timespec *timeout = EDGE_NEW(struct timespec, 0, 1000);
	unsigned long mask[] = { (uintptr_t)EDGE_NEW(uint64_t, 0x201), 8 };

	CALL(SYS_io_setup, DIRTY(2), context);
	CALL(SYS_io_submit, *context, 1, EDGE_COPY(read));
	CALL(SYS_io_getevents, *context, 1, 1, event, timeout);
	CALL(SYS_io_submit, *context, 1, EDGE_COPY(read));
	CALL(SYS_io_pgetevents, *context, 1, 1, event, timeout, EDGE_COPY(mask));
	mask[1] = 7;
	CALL(SYS_io_pgetevents, *context, -1, -1, event, UNREADABLE, EDGE_COPY(mask));
	CALL(SYS_io_cancel, *context, read, event);
	CALL(SYS_io_destroy, *context);
	CALL(SYS_io_setup, -1, 0);
}

/* strace follows aio_buf unless the count is negative. */
static void submit_huge_counts(int command, void *buffer)
{
	static const uint64_t counts[] = { 0x100000002, 0x1020304050607080, INT64_MAX,
					   (uint64_t)INT64_MIN, UINT64_MAX };
	struct iocb *request =
		EDGE_NEW(struct iocb, .aio_lio_opcode = command, .aio_buf = (uintptr_t)buffer);

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		request->aio_nbytes = counts[i];
		CALL(SYS_io_submit, 0, 1, EDGE_COPY(request));
	}
}

static void submit_variants(int command)
{
	struct iovec parts[] = { { edge_string("abc"), 3 }, { UNREADABLE, 4 } };
	struct iocb full = { .aio_data = 1,
			     .aio_key = 2,
			     .aio_rw_flags = 3,
			     .aio_lio_opcode = command,
			     .aio_reqprio = -4,
			     .aio_fildes = 1,
			     .aio_buf = (uintptr_t)EDGE_COPY(parts),
			     .aio_nbytes = 2,
			     .aio_offset = -7,
			     .aio_flags = IOCB_FLAG_RESFD,
			     .aio_resfd = 2 };
	struct iocb odd;

	memset(&odd, 0xfe, sizeof(odd));
	odd.aio_lio_opcode = command;

	void *list[] = { EDGE_NEW(struct iocb, .aio_lio_opcode = command), EDGE_COPY(full),
			 EDGE_COPY(odd), NULL, UNREADABLE };

	CALL(SYS_io_submit, -1, ARRAY_SIZE(list) + 1, EDGE_COPY(list));
	CALL(SYS_io_cancel, -1, list[1], list[2]);
}

static void priorities(void)
{
	CALL(SYS_ioprio_get, 1, 0);
	FAKE_CALLS(SYS_ioprio_set);
	for (int i = -1; i < 9; i++) {
		CALL(SYS_ioprio_set, DIRTY(i), DIRTY(-1), DIRTY(i * 8193));
		CALL(SYS_ioprio_get, DIRTY(i), DIRTY(-2));
	}
}

int main(void)
{
	real_read();
	submit_huge_counts(IOCB_CMD_PWRITEV, EDGE_NEW(struct iovec, "abc", 3));
	submit_huge_counts(IOCB_CMD_PWRITE, edge_alloc(64));
	submit_huge_counts(IOCB_CMD_PWRITE, NULL);
	priorities();

	FAKE_CALLS(SYS_io_submit, SYS_io_cancel);
	for (int command = -1; command < 10; command++)
		submit_variants(command);
	CALL(SYS_io_submit, 0, -1, edge_alloc(8));
	CALL(SYS_io_submit, 0, 0, edge_alloc(8));
	CALL(SYS_io_submit, 0, 40, edge_alloc(320));
	return 0;
}
