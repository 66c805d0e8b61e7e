/* Helpers for the decoding tests: raw calls, memory with hard edges, and calls made harmless. */
#ifndef TESTS_DECODE_SUPPORT_H
#define TESTS_DECODE_SUPPORT_H

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the test when a step that later calls rely on has failed. */
#define REQUIRE(condition) require(!!(condition), #condition, __FILE__, __LINE__)

static inline void require(int holds, const char *condition, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s failed: %s\n", file, line, condition, strerror(errno));
	exit(1);
}

/* Sets all six argument registers. Returns as syscall(2) does: -1 and errno on failure. */
static inline long raw_syscall(long number, unsigned long a, unsigned long b, unsigned long c,
			       unsigned long d, unsigned long e, unsigned long f)
{
	return syscall(number, a, b, c, d, e, f);
}

/*
 * CALL(SYS_read, fd, buffer, 3): takes up to six integers or pointers, and passes 0 for the rest.
 */
#define CALL(...) CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define CALL_PADDED(number, a, b, c, d, e, f, ...)                                      \
	raw_syscall(number, (unsigned long)(a), (unsigned long)(b), (unsigned long)(c), \
		    (unsigned long)(d), (unsigned long)(e), (unsigned long)(f))

/* An int argument with rubbish in the upper half of its register, which the kernel ignores. */
#define DIRTY(value) ((unsigned long)(0xdeadbeef00000000ULL | (uint32_t)(value)))

/*
 * The helpers map their pages upwards from here. The kernel places no other mapping nearby, so
 * the holes between them stay unmapped.
 */
#define EDGE_AREA (sizeof(long) == 8 ? (uintptr_t)0x200000000000ULL : (uintptr_t)0x20000000)

/* A pointer that is not NULL and can be neither read nor written. */
#define UNREADABLE ((void *)(EDGE_AREA - 0x1000))

/* Returns `size` zeroed bytes. The byte after the last one is in an unmapped page. */
static inline void *edge_alloc(size_t size)
{
	static uintptr_t next = EDGE_AREA;
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t mapped = (size / page + 1) * page;
	void *wanted = (void *)__atomic_fetch_add(&next, mapped + page, __ATOMIC_RELAXED);
	char *start = mmap(wanted, mapped, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0);

	REQUIRE(start == wanted);
	return start + mapped - size;
}

/* Returns a copy of `size` bytes that ends at an unmapped page. */
static inline void *edge_copy(const void *bytes, size_t size)
{
	return memcpy(edge_alloc(size), bytes, size);
}

/* Returns a copy whose NUL is the last mapped byte. */
static inline char *edge_string(const char *string)
{
	return edge_copy(string, strlen(string) + 1);
}

/* A pointer to a copy of a variable or array that ends at an unmapped page. */
#define EDGE_COPY(object) edge_copy(&(object), sizeof(object))

/* EDGE_NEW(struct timespec, .tv_sec = 1): a new object that ends at an unmapped page. */
#define EDGE_NEW(type, ...) ((type *)edge_copy(&(type){ __VA_ARGS__ }, sizeof(type)))

static inline void intercept_calls(int error, const int *numbers, size_t count)
{
	struct sock_filter steps[2 * count + 2];
	struct sock_fprog filter = { .len = (unsigned short)ARRAY_SIZE(steps), .filter = steps };
	struct sock_filter *step = steps;

	*step++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
					       offsetof(struct seccomp_data, nr));
	for (size_t i = 0; i < count; i++) {
		*step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers[i], 0, 1);
		*step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error);
	}
	*step = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	/* Root needs none, and the result may be an injected one. */
	CALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
	if (numbers[0] == SYS_prctl)
		REQUIRE(CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
	else
		REQUIRE(CALL(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

/*
 * FAIL_CALLS(EPERM, SYS_reboot, SYS_swapon): from here on the kernel does not run these calls,
 * and they fail with the given error. This cannot be undone, but a later choice for the same call
 * overrides an earlier one.
 */
#define FAIL_CALLS(error, ...)                               \
	intercept_calls(error, (const int[]){ __VA_ARGS__ }, \
			ARRAY_SIZE(((const int[]){ __VA_ARGS__ })))

/* Likewise, but the calls return 0, so a tracer decodes whatever their output buffers hold. */
#define FAKE_CALLS(...) FAIL_CALLS(0, __VA_ARGS__)

#endif
