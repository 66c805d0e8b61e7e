/* poll, select, epoll and eventfd. */
/* also: -s 2 */
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>

#include "support.h"

#define BITS(bits) EDGE_NEW(uint64_t, bits)
#define SECONDS(count) EDGE_NEW(struct timespec, .tv_sec = (count))

static int reader, writer;

static void use_poll(void)
{
	struct pollfd some[] = {
		{ reader, POLLIN, 0 }, { writer, -1, 0 },      { -1, POLLIN, 0 },
		{ 99, 0, 0 },	       { reader, POLLOUT, 0 },
	};
	struct pollfd *many = edge_alloc(36 * sizeof(*many));

	for (size_t count = 0; count <= ARRAY_SIZE(some) + 1; count++) {
		CALL(SYS_poll, EDGE_COPY(some), DIRTY(count), DIRTY(0));
		CALL(SYS_ppoll, EDGE_COPY(some), count, SECONDS(!!count), BITS(2), 8);
	}
	for (int i = 0; i < 36; i++)
		many[i] = (struct pollfd){ i < 16 ? writer : 99, (short)(1 << i % 16), 0 };
	CALL(SYS_poll, many, 36, -1);
	CALL(SYS_poll, some + 4, 1, 1);
	CALL(SYS_poll, NULL, 0, 0);
	CALL(SYS_poll, UNREADABLE, 1, 0);
	CALL(SYS_ppoll, some, 1, NULL, NULL, 8);
	CALL(SYS_ppoll, some, 1, UNREADABLE, BITS(2), 4);
}

static void use_select(void)
{
	uint64_t both = 1ULL << reader | 1ULL << writer;
	uint64_t stale[16] = { 1ULL << reader, [15] = 1 };
	uintptr_t mask[] = { (uintptr_t)BITS(2), 8 };

	CALL(SYS_select, writer + 1, BITS(both), BITS(both), BITS(both), SECONDS(1));
	CALL(SYS_select, DIRTY(writer), BITS(both), NULL, NULL, NULL);
	CALL(SYS_select, 64, NULL, NULL, BITS(both), SECONDS(0));
	CALL(SYS_select, 0, BITS(both), NULL, NULL, SECONDS(0));
	CALL(SYS_select, -1, BITS(both), UNREADABLE, NULL, UNREADABLE);
	CALL(SYS_select, 65, BITS(0), NULL, NULL, SECONDS(0));
	CALL(SYS_select, 3, edge_alloc(4), NULL, NULL, SECONDS(0));
	/* The kernel neither reads nor clears the bits past its table of descriptors. */
	CALL(SYS_select, 1024, EDGE_COPY(stale), NULL, NULL, SECONDS(0));
	CALL(SYS_select, 1 << 21, BITS(0), NULL, NULL, SECONDS(0));
	CALL(SYS_pselect6, writer + 1, NULL, BITS(both), NULL, SECONDS(1), EDGE_COPY(mask));
	CALL(SYS_pselect6, 0, NULL, NULL, NULL, SECONDS(0), NULL);
	mask[1] = 16;
	CALL(SYS_pselect6, 0, NULL, NULL, NULL, NULL, EDGE_COPY(mask));
	CALL(SYS_pselect6, 0, NULL, NULL, NULL, NULL, BITS(0));
}

static void use_epoll(void)
{
	struct epoll_event *events = edge_alloc(4 * sizeof(*events));
	long epoll = CALL(SYS_epoll_create1, EPOLL_CLOEXEC);

	CALL(SYS_epoll_create, DIRTY(1));
	CALL(SYS_epoll_create1, -1);
	CALL(SYS_epoll_wait, epoll, events, 4, 0);
	for (int i = 0; i < 3; i++)
		CALL(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, CALL(SYS_eventfd, DIRTY(1)),
		     EDGE_NEW(struct epoll_event, EPOLLIN, { .u64 = 1ULL << 20 * i }));
	for (int operation = 0; operation < 5; operation++)
		CALL(SYS_epoll_ctl, -1, operation, reader,
		     EDGE_NEW(struct epoll_event, .events = -1));
	CALL(SYS_epoll_wait, epoll, events, 4, -1);
	CALL(SYS_epoll_wait, epoll, events, -1, -1);
	CALL(SYS_epoll_pwait, epoll, events, 1, 1, BITS(2), 8);
	CALL(SYS_epoll_pwait, -1, events, 1, 1, BITS(2), 8);
	CALL(SYS_epoll_pwait2, epoll, events, 1, SECONDS(1), BITS(2), 8);
	CALL(SYS_epoll_pwait2, epoll, events, 1, SECONDS(1), BITS(2), 4);
	CALL(SYS_eventfd2, -1, 1);
	CALL(SYS_eventfd2, 0, -1);
}

int main(void)
{
	int ends[2];

	REQUIRE(pipe(ends) == 0);
	reader = ends[0];
	writer = ends[1];
	REQUIRE(write(writer, "a", 1) == 1);
	use_poll();
	use_select();
	use_epoll();
	return 0;
}
