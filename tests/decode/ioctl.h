/* Helpers for the ioctl tests. Their requests go to descriptor -1, so none reaches a driver. */
#ifndef TESTS_DECODE_IOCTL_H
#define TESTS_DECODE_IOCTL_H

#include "support.h"

#define IOCTL(request, argument) CALL(SYS_ioctl, -1, request, argument)

/* Returns bytes that count up from `first` in steps of `step`. Each call reuses the last's room. */
static inline void *filled(size_t size, int first, int step)
{
	enum {
		ROOM = 0x4000
	};
	static unsigned char *room;

	if (!room)
		room = edge_alloc(ROOM);

	unsigned char *bytes = room + ROOM - size;

	for (size_t i = 0; i < size; i++)
		bytes[i] = first + i * step;
	return bytes;
}

/* Makes a request with plain numbers, with bad pointers, and with several fillings of a struct. */
static inline void try_request(unsigned int request, size_t size)
{
	IOCTL(request, 0);
	IOCTL(request, 1);
	IOCTL(request, DIRTY(0x80000002));
	IOCTL(request, filled(size, 0, 0));
	IOCTL(request, filled(size, 0xff, 0));
	IOCTL(request, filled(size, 0x21, 1));
}

/* With a `size` of 0, each struct has the size that its request states. */
#define TRY_REQUESTS(size, ...)                                                         \
	do {                                                                            \
		static const unsigned int requests[] = { __VA_ARGS__ };                 \
		for (size_t i = 0; i < ARRAY_SIZE(requests); i++)                       \
			try_request(requests[i], (size) ?: requests[i] >> 16 & 0x3fff); \
	} while (0)

/* Runs `requests` twice: they fail with EBADF, and then they seem to succeed. */
static inline int fail_then_succeed(void (*requests)(void))
{
	requests();
	FAKE_CALLS(SYS_ioctl);
	requests();
	return 0;
}

#endif
