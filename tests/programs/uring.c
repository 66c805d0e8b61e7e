/* usage: uring SCENARIO. Drives a ring by hand, so that each entry is exactly as written here. */
#include <linux/io_uring.h>
#include <poll.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "support.h"

#define ENTRIES 8
#define ADDRESS(pointer) ((uintptr_t)(pointer))
#define QUEUE(...) queue((struct io_uring_sqe){ __VA_ARGS__ })
#define RUN(...) (QUEUE(__VA_ARGS__), await(1))

static struct io_uring_params parameters;
static char *rings;
static struct io_uring_sqe *entries;
static int ring;
static unsigned int queued;

static unsigned int *word(unsigned int offset)
{
	return (unsigned int *)(rings + offset);
}

static void set_up(unsigned int flags)
{
	parameters.flags = flags;
	ring = (int)syscall(SYS_io_uring_setup, ENTRIES, &parameters);
	REQUIRE(ring >= 0);
	rings = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	entries = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
}

/* The entries are used backwards, so that a tracer must follow the ring's array of indexes. */
static void queue(struct io_uring_sqe entry)
{
	unsigned int tail = *word(parameters.sq_off.tail), index = ENTRIES - 1 - tail % ENTRIES;

	entries[index] = entry;
	word(parameters.sq_off.array)[tail % ENTRIES] = index;
	__atomic_store_n(word(parameters.sq_off.tail), tail + 1, __ATOMIC_RELEASE);
	queued++;
}

/* Submits, and returns the last of `count` results. */
static int await(unsigned int count)
{
	unsigned int head = *word(parameters.cq_off.head) + count;
	const struct io_uring_cqe *results = (void *)(rings + parameters.cq_off.cqes);

	REQUIRE(syscall(SYS_io_uring_enter, ring, queued, count,
			IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL, 0) >= 0);
	queued = 0;

	int result = results[(head - 1) % parameters.cq_entries].res;

	__atomic_store_n(word(parameters.cq_off.head), head, __ATOMIC_RELEASE);
	return result;
}

static void files(void)
{
	char first[2], second[10];
	struct iovec parts[] = { { first, sizeof(first) }, { second, sizeof(second) } };
	int fd = RUN(IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = ADDRESS(cold_string("ring.tmp")),
		     .len = 0600, .open_flags = O_CREAT | O_RDWR, .user_data = 7);

	RUN(IORING_OP_WRITE, .fd = fd, .addr = ADDRESS(cold_string("hello")), .len = 5);
	RUN(IORING_OP_READV, .fd = fd, .addr = ADDRESS(parts), .len = 2);
	RUN(IORING_OP_UNLINKAT, .fd = AT_FDCWD, .addr = ADDRESS("ring.tmp"));
	RUN(IORING_OP_UNLINKAT, .fd = AT_FDCWD, .addr = ADDRESS("ring.tmp"));
}

/* A read that completes after a later timeout, one that never does, and a repeating poll. */
static void waiting(void)
{
	struct __kernel_timespec pause = { .tv_nsec = 50000000 };
	int slow[2], silent[2], polled[2];
	char buffer[8];

	REQUIRE(pipe(slow) == 0 && pipe(silent) == 0 && pipe(polled) == 0);
	QUEUE(IORING_OP_READ, .fd = slow[0], .addr = ADDRESS(buffer), .len = 8, .off = -1);
	QUEUE(IORING_OP_READ, .fd = silent[0], .addr = ADDRESS(buffer), .len = 1, .off = -1);
	RUN(IORING_OP_TIMEOUT, .addr = ADDRESS(&pause), .len = 1);
	REQUIRE(write(slow[1], "late", 4) == 4 && await(1) == 4);

	QUEUE(IORING_OP_POLL_ADD, .fd = polled[0], .len = IORING_POLL_ADD_MULTI,
	      .poll32_events = POLLIN, .user_data = 9);
	await(0);
	for (int i = 0; i < 2; i++)
		REQUIRE(write(polled[1], "x", 1) == 1 && await(1) > 0 &&
			read(polled[0], buffer, 1) == 1);
	_exit(0);
}

static void odd(void)
{
	int null = open("/dev/null", O_WRONLY);

	REQUIRE(syscall(SYS_io_uring_register, ring, IORING_REGISTER_FILES, &null, 1) == 0);
	RUN(IORING_OP_WRITE, IOSQE_FIXED_FILE, .addr = ADDRESS("abc"), .len = 3);
	REQUIRE(RUN(IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = 1) == -EFAULT);
}

/* The write's bytes are only there once the read before it has run. */
static void linked(void)
{
	char buffer[] = "stale";
	int ends[2], null = open("/dev/null", O_WRONLY);

	REQUIRE(pipe(ends) == 0 && write(ends[1], "fresh", 5) == 5);
	QUEUE(IORING_OP_READ, IOSQE_IO_LINK, .fd = ends[0], .addr = ADDRESS(buffer), .len = 5);
	QUEUE(IORING_OP_WRITE, .fd = null, .addr = ADDRESS(buffer), .len = 5);
	await(2);
}

static void skipping(void)
{
	for (int i = 0; i < 3; i++) {
		QUEUE(IORING_OP_NOP, IOSQE_CQE_SKIP_SUCCESS);
		await(0);
	}
	RUN(IORING_OP_FSYNC, .fd = -1);
}

/* The iovec that each was given leads elsewhere by the time that it completes. */
static void reusing(void)
{
	char wanted[8], other[] = "other";
	struct iovec part;
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	for (int i = 0; i < 4; i++) {
		part = (struct iovec){ wanted, sizeof(wanted) };
		if (i < 2)
			QUEUE(IORING_OP_READV, .fd = ends[0], .addr = ADDRESS(&part), .len = 1);
		else
			QUEUE(IORING_OP_RECVMSG, .fd = ends[0], .addr = ADDRESS(&message));
		await(0);
		part.iov_base = i % 2 ? other : wanted;
		REQUIRE(write(ends[1], "right", 5) == 5 && await(1) == 5);
	}
}

static void overflowing(void)
{
	for (int i = 0; i < 2 * ENTRIES + 3; i++) {
		QUEUE(IORING_OP_NOP);
		await(0);
	}
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	set_up(strcmp(argv[1], "polled") ? 0 : IORING_SETUP_SQPOLL);
	if (!strcmp(argv[1], "waiting"))
		waiting();
	else if (!strcmp(argv[1], "odd"))
		odd();
	else if (!strcmp(argv[1], "linked"))
		linked();
	else if (!strcmp(argv[1], "reusing"))
		reusing();
	else if (!strcmp(argv[1], "skipping"))
		skipping();
	else if (!strcmp(argv[1], "overflowing"))
		overflowing();
	else
		files();
	return 0;
}
