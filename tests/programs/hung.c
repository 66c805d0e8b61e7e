/* Opens a span, starts a read with io_uring, and blocks in await_input(), once for each line. */
#include <linux/io_uring.h>
#include <spoor/trace.h>

#include "support.h"

static void start_endless_read(void)
{
	struct io_uring_params sizes = { 0 };
	int ring = syscall(SYS_io_uring_setup, 1, &sizes), ends[2];
	char *queue = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry =
		mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
	static char byte;

	REQUIRE(ring >= 0 && !pipe(ends));
	*entry = (struct io_uring_sqe){ IORING_OP_READ, .fd = ends[0], .addr = (long)&byte,
					.len = 1 };
	*(unsigned int *)(queue + sizes.sq_off.tail) = 1;
	REQUIRE(syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) == 1);
}

/* Its frame is found through a register that /proc does not show. */
static __attribute__((noinline)) bool await_input(size_t size)
{
	char line[size];

	return read(0, line, size) > 0;
}

int main(void)
{
	start_endless_read();
	spoor_begin("open");
	do
		announce("ready");
	while (await_input(getpagesize() / 64));
	spoor_end();
	return 0;
}
