/*
 * A program's own marks on spoor's timeline. One header for C99 and C++11; there is nothing to
 * link.
 *
 *     trace_printf("request %d from %s", id, peer);
 *     trace_begin("parse"); ... trace_end();
 *     trace_scope("reply");                a span that ends with the enclosing block
 *     trace_counter("queue", length);      an integer or a floating-point value
 *     if (trace_enabled()) ...
 *
 * While no spoor traces the program, each is one load and a branch, and evaluates no argument. All
 * are safe in threads and signal handlers and after fork, and keep errno. Each also has a name that
 * starts with spoor_; define SPOOR_NO_SHORT_NAMES to get only those. With SPOOR_DISABLE, and on
 * systems where spoor does not run, they compile to nothing.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef SPOOR_TRACE_H
#define SPOOR_TRACE_H

#include <stdint.h>

/*
 * What a program and spoor share. It is compiled into programs, so any change needs a new version.
 *
 * Each executable or library that marks has a buffer of chunks. A thread takes a lane, which is a
 * list of chunks that it appends entries to. spoor reads them, and gives chunks and lanes back.
 */
#define SPOOR_LAYOUT_VERSION 1
#define SPOOR_MAGIC 0x53504f52 /* also the prctl option for requests, and the note's type */

#define SPOOR_FILE_NAME "spoor-marks"
#define SPOOR_CHUNK_SIZE 16384U
#define SPOOR_CHUNK_LIMIT 8192U
#define SPOOR_FIRST_CHUNK 4U /* those before it hold the struct spoor_buffer */
#define SPOOR_LANE_LIMIT 4096U
#define SPOOR_FORMAT_SLOTS 32U
#define SPOOR_FORMAT_LIMIT 2048U
#define SPOOR_TEXT_LIMIT 4098U /* enough to tell whether 4 kB and a newline were all */
#define SPOOR_NULL_STRING 0xffffU

/*
 * prctl(SPOOR_MAGIC, version << 8 | request, a, b, c) always fails. If spoor traces the thread, it
 * answers with a SIGCHLD of one of these codes, which the thread has blocked and takes at once.
 */
#define SPOOR_ANSWER_OF_KERNEL 0x80
#define SPOOR_ANSWER_OF_TRACER (-0x5350)

enum spoor_request {
	SPOOR_ASK,
	SPOOR_ASK_DESCRIPTOR, /* whether spoor needs one to reach the buffer */
	SPOOR_OPEN,	      /* the buffer's address, its size, and a descriptor or -1 */
	SPOOR_JOIN,	      /* the buffer's address and a lane */
	SPOOR_GO_ON,  /* the address of a buffer that is used though spoor has not mapped it yet */
	SPOOR_GIVE_UP /* a buffer cannot be made; this is never answered */
};

/* `owner` is 0 until spoor has mapped the buffer, then a thread id, and at last one of these. */
#define SPOOR_OWNER_KILLED 0x40000000U /* the kernel's mark on a robust futex */
#define SPOOR_OWNER_LEFT 0x80000000U
#define SPOOR_OWNER_MASK 0x3fffffffU
#define SPOOR_OWNER_AWAITED SPOOR_OWNER_MASK /* in place of 0, once the program has gone on */

struct spoor_lane {
	uint32_t first_chunk;
	uint32_t lost; /* marks so far */
};

struct spoor_buffer {
	uint32_t owner;
	uint32_t lost;	 /* by threads that found no lane */
	uint64_t module; /* its address */
	uint32_t unused[12];
	uint32_t lanes_taken[SPOOR_LANE_LIMIT / 32];
	uint32_t chunks_taken[SPOOR_CHUNK_LIMIT / 32]; /* also those that are not to be used */
	struct spoor_lane lanes[SPOOR_LANE_LIMIT];
};

/* Entries follow. */
struct spoor_chunk {
	uint32_t used; /* bytes, with these */
	uint32_t next;
	uint32_t lost; /* the lane's count as the chunk began */
	uint32_t unused;
};

enum spoor_kind {
	SPOOR_TEXT,
	SPOOR_BEGIN,
	SPOOR_END,
	SPOOR_INTEGER, /* a counter: eight bytes of value come before the name */
	SPOOR_REAL,
	SPOOR_FORMATTED /* a format, unless the slot has it already, and then its arguments */
};

/*
 * Its bytes follow, padded to 8. Of arguments, an int takes 4 bytes, a long double 16, other
 * numbers 8, and a string 2 for its size and then its bytes. %m takes an int, and %n nothing.
 */
struct spoor_entry {
	uint64_t time; /* CLOCK_MONOTONIC */
	uint16_t size;
	uint16_t format_size;
	uint16_t cpu;
	uint8_t kind;
	uint8_t slot; /* SPOOR_FORMAT_SLOTS for a format that is not to be kept */
};

/* An ELF note called "spoor" holds the distance from its own contents to this. */
struct spoor_module {
	uint32_t magic;
	uint32_t version;
	uint32_t enabled; /* spoor writes a new number here when it attaches */
	uint32_t unused;
	uint64_t buffer; /* the latest one's address */
};

#ifndef SPOOR_LAYOUT_ONLY

#define spoor_printf(...)                                                                     \
	(spoor_enabled() ? spoor_put_formatted(SPOOR_IS_LITERAL(__VA_ARGS__, 0), __VA_ARGS__) \
			 : (void)0)
#define spoor_begin(name) (spoor_enabled() ? spoor_put_name(SPOOR_BEGIN, name) : (void)0)
#define spoor_end() (spoor_enabled() ? spoor_put_name(SPOOR_END, "") : (void)0)
#define spoor_counter(name, value) \
	(spoor_enabled() ? spoor_put_counter(name, SPOOR_WIDEN(value)) : (void)0)
#define spoor_scope(name)                                                     \
	const int SPOOR_PASTE(spoor_scope_, __COUNTER__)                      \
		__attribute__((__cleanup__(spoor_leave_scope), __unused__)) = \
			spoor_enabled() ? (spoor_put_name(SPOOR_BEGIN, name), 1) : 0

#ifndef SPOOR_NO_SHORT_NAMES
#define trace_printf(...) spoor_printf(__VA_ARGS__)
#define trace_begin(name) spoor_begin(name)
#define trace_end() spoor_end()
#define trace_counter(name, value) spoor_counter(name, value)
#define trace_scope(name) spoor_scope(name)
#define trace_enabled() spoor_enabled()
#endif

/* The rest is how they work. */

#define SPOOR_IS_LITERAL(format, ...) __builtin_constant_p(format)
#define SPOOR_PASTE(a, b) SPOOR_PASTE_NOW(a, b)
#define SPOOR_PASTE_NOW(a, b) a##b
#define SPOOR_INLINE static __inline__
#define SPOOR_APART static __attribute__((__noinline__))

#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuseless-cast"
#endif
template <typename Number> static inline long double spoor_widen(Number value)
{
	return static_cast<long double>(value);
}
#define SPOOR_WIDEN(value) spoor_widen(value)
#else
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#define SPOOR_WIDEN(value) ((long double)+(value))
#endif
#pragma GCC diagnostic ignored "-Wpadded"

#if defined(SPOOR_DISABLE) || !defined(__linux__) || defined(__ILP32__) && defined(__x86_64__) || \
	!(defined(__x86_64__) || defined(__i386__) || defined(__AARCH64EL__) && defined(__LP64__))

#define spoor_enabled() 0

SPOOR_INLINE __attribute__((__format__(__printf__, 2, 3))) void spoor_put_formatted(
	int literal, const char *format, ...)
{
	(void)literal, (void)format;
}

SPOOR_INLINE void spoor_put_name(enum spoor_kind kind, const char *name)
{
	(void)kind, (void)name;
}

SPOOR_INLINE void spoor_put_counter(const char *name, long double value)
{
	(void)name, (void)value;
}

#else

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/syscall.h>

#define spoor_enabled()                                                                           \
	(__builtin_expect(__atomic_load_n(&spoor_module_v1.enabled, __ATOMIC_RELAXED) != 0, 0) && \
	 spoor_is_heard())

#define SPOOR_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define SPOOR_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SPOOR_SWAP(place, old, value)                                                        \
	__extension__({                                                                      \
		__typeof__(place) expected = old;                                            \
		__atomic_compare_exchange_n(&(place), &expected, value, 0, __ATOMIC_SEQ_CST, \
					    __ATOMIC_SEQ_CST);                               \
	})
#define SPOOR_PER_MODULE __attribute__((__weak__, __visibility__("hidden")))

/* Other models may allocate at a thread's first use, which a signal handler must not. */
#ifdef __GLIBC__
#define SPOOR_PER_THREAD __thread __attribute__((__tls_model__("initial-exec")))
#else
#define SPOOR_PER_THREAD __thread
#endif

/* The C library hides its names for these from programs that ask for standard C. */
enum {
	SPOOR_SIGCHLD = 17,

	SPOOR_SIG_BLOCK = 0,
	SPOOR_SIG_SETMASK = 2,
	SPOOR_FAULT_SIGNALS = 0x400004f8, /* ILL, TRAP, ABRT, BUS, FPE, SEGV and SYS */
	SPOOR_PROT_READ_WRITE = 3,
	SPOOR_MAP_SHARED = 1,
	SPOOR_MAP_PRIVATE = 2,
	SPOOR_MAP_ANONYMOUS = 0x20,
	SPOOR_MAP_NORESERVE = 0x4000,
	SPOOR_MFD_CLOEXEC = 1,
	SPOOR_RLIMIT_FSIZE = 1,
	SPOOR_MADV_REMOVE = 9,
	SPOOR_MADV_DONTDUMP = 16,
	SPOOR_MADV_WIPEONFORK = 18,
	SPOOR_MADV_POPULATE_WRITE = 23,
	SPOOR_FUTEX_WAIT = 0,
	SPOOR_FUTEX_WAKE = 1,
	SPOOR_CLOCK_MONOTONIC = 1
};

struct spoor_time {
	long seconds;
	long nanoseconds;
};

/* How to take one argument. From SPOOR_TAKE_STRING on, the excess is the precision. */
enum spoor_step {
	SPOOR_DONE,
	SPOOR_TAKE_INT,
	SPOOR_TAKE_LONG,
	SPOOR_TAKE_UNSIGNED_LONG,
	SPOOR_TAKE_LONG_LONG,
	SPOOR_TAKE_POINTER,
	SPOOR_TAKE_DOUBLE,
	SPOOR_TAKE_LONG_DOUBLE,
	SPOOR_TAKE_ERRNO,
	SPOOR_SKIP_POINTER,
	SPOOR_TAKE_COUNTED_STRING,
	SPOOR_TAKE_STRING
};

#define SPOOR_STEP_LIMIT 28

/* spoor reads only this kind of long double; the program formats any other by itself. */
#define SPOOR_HAS_X87 (__LDBL_MANT_DIG__ == 64)

struct spoor_plan {
	const char *format; /* once spoor has it in this slot */
	uint16_t steps[SPOOR_STEP_LIMIT];
};

/* A thread's end of a lane. */
struct spoor_writer {
	struct spoor_buffer *buffer;
	struct spoor_lane *lane; /* NULL if the thread is not traced */
	struct spoor_chunk *chunk;
	uint32_t room;
	uint32_t busy;
	struct spoor_writer *spare; /* for a signal handler that interrupts this one */
	struct spoor_plan plans[SPOOR_FORMAT_SLOTS + 1];
};

enum spoor_state {
	SPOOR_CLOSED,
	SPOOR_OPENING,
	SPOOR_OPENED
};

/* A child of fork finds it zeroed. It is never unmapped, as any thread may still be writing. */
struct spoor_session {
	uint32_t state;
	struct spoor_buffer *buffer;
	size_t size;
	struct spoor_writer untraced;
	struct spoor_writer writers[SPOOR_LANE_LIMIT];
};

#ifdef __cplusplus
extern "C" {
#endif
extern long spoor_syscall(long number, ...) __asm__("syscall");
extern int spoor_clock_gettime(int clock, struct spoor_time *time) __asm__("clock_gettime");
extern int spoor_getcpu(void) __asm__("sched_getcpu");

extern struct spoor_module spoor_module_v1;
extern struct spoor_session *spoor_session_v1;
extern SPOOR_PER_THREAD struct spoor_writer *spoor_writer_v1;

/* It starts enabled, so that the first to look asks whether spoor is there. */
SPOOR_PER_MODULE __attribute__((__used__)) struct spoor_module spoor_module_v1 = {
	SPOOR_MAGIC, SPOOR_LAYOUT_VERSION, 1, 0, 0
};
SPOOR_PER_MODULE struct spoor_session *spoor_session_v1;
SPOOR_PER_MODULE SPOOR_PER_THREAD struct spoor_writer *spoor_writer_v1;
#ifdef __cplusplus
}
#endif

__asm__(".pushsection .note.spoor, \"a\", %note\n"
	".balign 4\n"
	".long 6, 4, 0x53504f52\n"
	".asciz \"spoor\"\n"
	".balign 4\n"
	".long spoor_module_v1 - .\n"
	".popsection");

/* Finding spoor. All this runs with signals blocked. */

SPOOR_INLINE int spoor_request(enum spoor_request request, const void *buffer, size_t number,
			       long file)
{
	uint64_t answer = 1U << (SPOOR_SIGCHLD - 1);
	struct spoor_time no_wait = { 0, 0 };
	int info[32] = { 0 };

	spoor_syscall(SYS_prctl, (long)SPOOR_MAGIC, SPOOR_LAYOUT_VERSION << 8 | (long)request,
		      buffer, number, file);
	if (spoor_syscall(SYS_rt_sigtimedwait, &answer, info, &no_wait, sizeof(answer)) !=
	    SPOOR_SIGCHLD)
		return 0;
	if (info[2] == SPOOR_ANSWER_OF_KERNEL || info[2] == SPOOR_ANSWER_OF_TRACER)
		return 1;
	/* That was news of a real child. */
	spoor_syscall(SYS_rt_sigqueueinfo, spoor_syscall(SYS_gettid), (long)SPOOR_SIGCHLD, info);
	return 0;
}

SPOOR_INLINE int spoor_ask(enum spoor_request request)
{
	return spoor_request(request, NULL, 0, 0);
}

SPOOR_INLINE void *spoor_map(size_t size, long sharing, long file)
{
#ifdef SYS_mmap2
	long number = SYS_mmap2;
#else
	long number = SYS_mmap;
#endif
	long address = spoor_syscall(
		number, 0L, size, (long)SPOOR_PROT_READ_WRITE,
		sharing | SPOOR_MAP_NORESERVE | (file < 0 ? SPOOR_MAP_ANONYMOUS : 0), file, 0L);

	return address == -1 ? NULL : (void *)address;
}

SPOOR_INLINE long spoor_advise(void *memory, size_t size, long advice)
{
	return spoor_syscall(SYS_madvise, memory, size, advice);
}

SPOOR_INLINE void spoor_pause(uint32_t *word, uint32_t value)
{
	struct spoor_time limit = { 0, 100000000 };

	spoor_syscall(SYS_futex, word, (long)SPOOR_FUTEX_WAIT, (unsigned long)value, &limit);
}

SPOOR_INLINE int spoor_is_read(const struct spoor_buffer *buffer)
{
	return buffer && SPOOR_LOAD(buffer->owner) & SPOOR_OWNER_MASK;
}

/* Marks outlive the process only once spoor has mapped the buffer, which is worth a short wait. */
SPOOR_INLINE int spoor_hand_over(struct spoor_buffer *buffer, size_t size, long file)
{
	buffer->chunks_taken[0] = (1U << SPOOR_FIRST_CHUNK) - 1;
	for (size_t i = size / SPOOR_CHUNK_SIZE / 32; i < SPOOR_CHUNK_LIMIT / 32; i++)
		buffer->chunks_taken[i] = UINT32_MAX;
	buffer->module = (uintptr_t)&spoor_module_v1;
	spoor_module_v1.buffer = (uintptr_t)buffer;

	int heard = spoor_request(SPOOR_OPEN, buffer, size, file);

	for (int pauses = 0; heard && pauses < 10; pauses++) {
		spoor_pause(&buffer->owner, 0);
		heard = !SPOOR_LOAD(buffer->owner) && spoor_ask(SPOOR_ASK);
	}
	if (SPOOR_SWAP(buffer->owner, 0,
		       heard && file < 0 ? SPOOR_OWNER_AWAITED : SPOOR_OWNER_LEFT) &&
	    heard)
		spoor_request(SPOOR_GO_ON, buffer, 0, 0);
	return spoor_is_read(buffer);
}

/* Passing the limit on a file's size would raise SIGXFSZ. */
SPOOR_INLINE void *spoor_map_shared(size_t size, long file)
{
	uint64_t limits[2] = { 0, 0 };

	if (file >= 0 && (spoor_syscall(SYS_prlimit64, 0L, (long)SPOOR_RLIMIT_FSIZE, 0L, limits) ||
			  limits[0] < size || spoor_syscall(SYS_ftruncate, file, size)))
		return NULL;
	return spoor_map(size, SPOOR_MAP_SHARED, file);
}

SPOOR_INLINE int spoor_open_with(struct spoor_session *session, long file)
{
	const size_t least = (size_t)32 * SPOOR_CHUNK_SIZE;
	size_t size = (size_t)SPOOR_CHUNK_LIMIT * SPOOR_CHUNK_SIZE / (sizeof(void *) == 8 ? 1 : 4);
	void *memory;

	while (!(memory = spoor_map_shared(size, file)) && size > least)
		size /= 2;
	if (!memory)
		return spoor_ask(SPOOR_GIVE_UP);
	spoor_advise(memory, size, SPOOR_MADV_DONTDUMP);
	spoor_advise(memory, least, SPOOR_MADV_POPULATE_WRITE);
	if (!spoor_hand_over((struct spoor_buffer *)memory, size, file)) {
		spoor_syscall(SYS_munmap, memory, size);
		return 0;
	}
	session->buffer = (struct spoor_buffer *)memory;
	session->size = size;
	return 1;
}

SPOOR_INLINE int spoor_open(struct spoor_session *session)
{
	if (!spoor_ask(SPOOR_ASK_DESCRIPTOR))
		return spoor_open_with(session, -1);

	long file = spoor_syscall(SYS_memfd_create, SPOOR_FILE_NAME, (long)SPOOR_MFD_CLOEXEC);

	if (file < 0)
		return spoor_ask(SPOOR_GIVE_UP);

	int opened = spoor_open_with(session, file);

	spoor_syscall(SYS_close, file);
	return opened;
}

SPOOR_INLINE struct spoor_session *spoor_new_session(void)
{
	void *memory = spoor_map(sizeof(struct spoor_session), SPOOR_MAP_PRIVATE, -1);
	struct spoor_session *session = (struct spoor_session *)memory;

	if (session && !spoor_advise(session, sizeof(*session), SPOOR_MADV_WIPEONFORK)) {
		session->state = SPOOR_OPENING;
		return session;
	}
	spoor_ask(SPOOR_GIVE_UP);
	return NULL;
}

/* Waits if another thread is opening it. */
SPOOR_INLINE int spoor_is_open(struct spoor_session *session)
{
	while (SPOOR_LOAD(session->state) == SPOOR_OPENING)
		spoor_pause(&session->state, SPOOR_OPENING);
	if (spoor_is_read(session->buffer))
		return 1;
	if (SPOOR_SWAP(session->state, SPOOR_OPENED, SPOOR_CLOSED) &&
	    SPOOR_LOAD(session->buffer->owner) == SPOOR_OWNER_KILLED)
		spoor_advise(session->buffer, session->size, SPOOR_MADV_REMOVE);
	return 0;
}

/* Turns marks off if there is no spoor, unless one has attached meanwhile. */
SPOOR_INLINE struct spoor_session *spoor_find_session(void)
{
	for (;;) {
		struct spoor_session *old = SPOOR_LOAD(spoor_session_v1), *fresh = NULL;

		if (old && spoor_is_open(old))
			return old;

		uint32_t enabled = SPOOR_LOAD(spoor_module_v1.enabled);

		if (enabled && spoor_ask(SPOOR_ASK))
			fresh = spoor_new_session();
		if (fresh && !SPOOR_SWAP(spoor_session_v1, old, fresh)) {
			spoor_syscall(SYS_munmap, fresh, sizeof(*fresh));
			continue;
		}

		int opened = fresh && spoor_open(fresh);

		if (!opened)
			(void)SPOOR_SWAP(spoor_module_v1.enabled, enabled, 0);
		if (fresh) {
			SPOOR_STORE(fresh->state, opened ? SPOOR_OPENED : SPOOR_CLOSED);
			spoor_syscall(SYS_futex, &fresh->state, (long)SPOOR_FUTEX_WAKE,
				      (long)INT32_MAX);
		}
		return opened ? fresh : NULL;
	}
}

/*
 * Takes the lowest that is free, so that little memory is ever touched. Returns `limit` if none is.
 */
SPOOR_INLINE uint32_t spoor_take_bit(uint32_t *words, uint32_t limit)
{
	for (uint32_t i = 0; i < limit / 32; i++) {
		for (uint32_t word; ~(word = SPOOR_LOAD(words[i]));) {
			if (SPOOR_SWAP(words[i], word, word | (word + 1)))
				return i * 32 + (uint32_t)__builtin_ctz(~word);
		}
	}
	return limit;
}

SPOOR_INLINE struct spoor_writer *spoor_join(struct spoor_session *session)
{
	struct spoor_buffer *buffer = session->buffer;
	uint32_t lane = spoor_take_bit(buffer->lanes_taken, SPOOR_LANE_LIMIT);

	if (lane == SPOOR_LANE_LIMIT) {
		__atomic_fetch_add(&buffer->lost, 1, __ATOMIC_RELAXED);
		return NULL;
	}
	if (!spoor_request(SPOOR_JOIN, buffer, lane, 0)) {
		__atomic_fetch_and(&buffer->lanes_taken[lane / 32], ~(1U << lane % 32),
				   __ATOMIC_RELEASE);
		SPOOR_STORE(session->untraced.buffer, buffer);
		return &session->untraced;
	}

	struct spoor_writer *writer = &session->writers[lane];

	__builtin_memset(writer, 0, sizeof(*writer));
	writer->buffer = buffer;
	writer->lane = &buffer->lanes[lane];
	return writer;
}

SPOOR_INLINE int spoor_block_signals(uint64_t *before)
{
	uint64_t blocked = ~(uint64_t)SPOOR_FAULT_SIGNALS;

	return !spoor_syscall(SYS_rt_sigprocmask, (long)SPOOR_SIG_BLOCK, &blocked, before,
			      sizeof(blocked));
}

SPOOR_INLINE void spoor_restore_signals(const uint64_t *before)
{
	spoor_syscall(SYS_rt_sigprocmask, (long)SPOOR_SIG_SETMASK, before, 0L, sizeof(*before));
}

SPOOR_APART __attribute__((__cold__)) struct spoor_writer *spoor_connect(
	struct spoor_writer **place)
{
	uint64_t signals = 0;
	int error = errno;

	if (!spoor_block_signals(&signals)) {
		SPOOR_STORE(spoor_module_v1.enabled, 0);
		errno = error;
		return NULL;
	}
	if (!*place || !spoor_is_read((*place)->buffer)) {
		struct spoor_session *session = spoor_find_session();

		*place = session ? spoor_join(session) : NULL;
	}
	spoor_restore_signals(&signals);
	errno = error;
	return *place;
}

/* The kernel cannot tell of the death of a spoor that has not mapped the buffer. */
SPOOR_INLINE void spoor_check_awaited(struct spoor_buffer *buffer)
{
	uint64_t signals = 0;

	if (SPOOR_LOAD(buffer->owner) != SPOOR_OWNER_AWAITED || !spoor_block_signals(&signals))
		return;
	if (!spoor_ask(SPOOR_ASK))
		(void)SPOOR_SWAP(buffer->owner, SPOOR_OWNER_AWAITED, SPOOR_OWNER_KILLED);
	spoor_restore_signals(&signals);
}

/* Returns NULL if nobody would read the thread's marks. */
SPOOR_INLINE struct spoor_writer *spoor_writer_at(struct spoor_writer **place)
{
	struct spoor_writer *writer = *place;

	if (!writer || !spoor_is_read(writer->buffer))
		writer = spoor_connect(place);
	return writer && writer->lane ? writer : NULL;
}

SPOOR_APART int spoor_is_heard(void)
{
	return spoor_writer_at(&spoor_writer_v1) != NULL;
}

/* Before the program can forbid itself system calls, or mind the delay. */
static __attribute__((__constructor__)) void spoor_start(void)
{
	(void)spoor_enabled();
}

/* Writing. */

SPOOR_INLINE struct spoor_writer *spoor_claim(void)
{
	struct spoor_writer *writer = spoor_writer_at(&spoor_writer_v1);

	while (writer && SPOOR_LOAD(writer->busy))
		writer = spoor_writer_at(&writer->spare);
	if (writer)
		SPOOR_STORE(writer->busy, 1);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return writer;
}

/*
 * Counts the mark as lost if it fails. A signal handler may fork in the middle of a mark, and the
 * child then finds the writer zeroed; so here and below, a pointer is read once and checked.
 */
SPOOR_APART int spoor_next_chunk(struct spoor_writer *writer)
{
	struct spoor_chunk *last = SPOOR_LOAD(writer->chunk);
	struct spoor_lane *lane = SPOOR_LOAD(writer->lane);
	struct spoor_buffer *buffer = SPOOR_LOAD(writer->buffer);

	writer->room = 0;
	if (!spoor_is_read(buffer))
		return 0;

	uint32_t index = spoor_take_bit(buffer->chunks_taken, SPOOR_CHUNK_LIMIT);

	if (index == SPOOR_CHUNK_LIMIT)
		SPOOR_STORE(lane->lost, lane->lost + 1);
	if (index < SPOOR_CHUNK_LIMIT || lane->lost % 1024 == 0)
		spoor_check_awaited(buffer);
	/* Once spoor has gone, the bits mean nothing. */
	if (index == SPOOR_CHUNK_LIMIT || !spoor_is_read(buffer))
		return 0;

	void *memory = (char *)buffer + (size_t)index * SPOOR_CHUNK_SIZE;
	struct spoor_chunk *chunk = (struct spoor_chunk *)memory;

	chunk->used = sizeof(*chunk);
	chunk->next = 0;
	chunk->lost = lane->lost;
	SPOOR_STORE(*(last ? &last->next : &lane->first_chunk), index);
	writer->chunk = chunk;
	writer->room = SPOOR_CHUNK_SIZE - sizeof(*chunk);
	return 1;
}

/* Where an entry is being built. */
struct spoor_draft {
	struct spoor_chunk *chunk;
	struct spoor_entry *entry;
	char *next;
	char *end;
};

SPOOR_INLINE int spoor_start_entry(struct spoor_writer *writer, size_t size,
				   struct spoor_draft *draft)
{
	size += sizeof(struct spoor_entry);
	if (writer->room < size && !spoor_next_chunk(writer))
		return 0;
	draft->chunk = SPOOR_LOAD(writer->chunk);

	uint32_t room = SPOOR_LOAD(writer->room);

	if (!draft->chunk || room < size)
		return 0;
	draft->end = (char *)draft->chunk + SPOOR_CHUNK_SIZE;
	draft->entry = (struct spoor_entry *)(void *)(draft->end - room);
	draft->entry->format_size = 0;
	draft->next = (char *)(draft->entry + 1);
	return 1;
}

SPOOR_INLINE void spoor_add(struct spoor_draft *draft, const void *bytes, size_t size)
{
	__builtin_memcpy(draft->next, bytes, size);
	draft->next += size;
}

SPOOR_INLINE void spoor_publish(struct spoor_writer *writer, const struct spoor_draft *draft,
				enum spoor_kind kind)
{
	struct spoor_entry *entry = draft->entry;
	uint32_t room = (uint32_t)(draft->end - draft->next) & ~7U;
	struct spoor_time now = { 0, 0 };

	entry->size = (uint16_t)(draft->next - (char *)(entry + 1));
	entry->kind = (uint8_t)kind;
	entry->cpu = (uint16_t)spoor_getcpu();
	spoor_clock_gettime(SPOOR_CLOCK_MONOTONIC, &now);
	entry->time = (uint64_t)now.seconds * 1000000000U + (uint64_t)now.nanoseconds;
	writer->room = room;
	if (SPOOR_LOAD(writer->buffer))
		SPOOR_STORE(draft->chunk->used, SPOOR_CHUNK_SIZE - room);
}

SPOOR_INLINE size_t spoor_measure(const char *text, size_t limit)
{
	/* A compiler that sees a short array takes the limit for a mistake. */
	__asm__("" : "+r"(text));

	const char *end = (const char *)__builtin_memchr(text, 0, limit);

	return end ? (size_t)(end - text) : limit;
}

SPOOR_APART void spoor_put(enum spoor_kind kind, const void *value, const char *name)
{
	int error = errno;
	struct spoor_writer *writer = spoor_claim();
	struct spoor_draft draft;

	if (!writer)
		return;
	name = name ? name : "(null)";

	size_t size = spoor_measure(name, SPOOR_TEXT_LIMIT);

	if (spoor_start_entry(writer, sizeof(int64_t) + size, &draft)) {
		if (value)
			spoor_add(&draft, value, sizeof(int64_t));
		spoor_add(&draft, name, size);
		spoor_publish(writer, &draft, kind);
	}
	SPOOR_STORE(writer->busy, 0);
	errno = error;
}

SPOOR_INLINE void spoor_put_name(enum spoor_kind kind, const char *name)
{
	spoor_put(kind, NULL, name);
}

SPOOR_INLINE void spoor_put_counter(const char *name, long double value)
{
	int fits = __builtin_isgreaterequal(value, (long double)INT64_MIN) &&
		   __builtin_islessequal(value, (long double)INT64_MAX);
	int64_t integer = fits ? (int64_t)value : 0;
	double real = (double)value;

	if (fits && !__builtin_islessgreater(value, (long double)integer))
		spoor_put(SPOOR_INTEGER, &integer, name);
	else
		spoor_put(SPOOR_REAL, &real, name);
}

/* Formats. */

SPOOR_INLINE const char *spoor_skip(const char *text, const char *any_of)
{
	return text + __builtin_strspn(text, any_of);
}

/* `length` is the modifier's last letter, or 'L' for ll. Returns SPOOR_DONE for what is unusual. */
SPOOR_INLINE unsigned int spoor_step_for(char conversion, char length, unsigned int string_step)
{
	int is_short = !length || length == 'h';
	int is_long = length == 'l' || length == 'z' || length == 't';

	if (!conversion)
		return SPOOR_DONE;
	if (__builtin_strchr("diouxX", conversion)) {
		if (!is_long)
			return is_short ? SPOOR_TAKE_INT : SPOOR_TAKE_LONG_LONG;
		return conversion == 'd' || conversion == 'i' ? SPOOR_TAKE_LONG
							      : SPOOR_TAKE_UNSIGNED_LONG;
	}
	if (__builtin_strchr("aAeEfFgG", conversion))
		return length != 'L'   ? SPOOR_TAKE_DOUBLE
		       : SPOOR_HAS_X87 ? SPOOR_TAKE_LONG_DOUBLE
				       : SPOOR_DONE;
	switch (conversion) {
	case 'n':
		return SPOOR_SKIP_POINTER;
	case 'm':
		return SPOOR_TAKE_ERRNO;
	case 'p':
		return SPOOR_TAKE_POINTER;
	case 'c':
		return length ? SPOOR_DONE : SPOOR_TAKE_INT;
	case 's':
		return length ? (unsigned int)SPOOR_DONE : string_step;
	default:
		return SPOOR_DONE;
	}
}

/* Adds the steps of the conversion after a '%'. Returns its end, or NULL if it is unusual. */
SPOOR_INLINE const char *spoor_plan_conversion(const char *next, uint16_t **steps)
{
	unsigned int string_step = SPOOR_TAKE_STRING + SPOOR_TEXT_LIMIT;

	next = spoor_skip(next, "-+ #0");
	if (*next == '*')
		*(*steps)++ = SPOOR_TAKE_INT;
	next = *next == '*' ? next + 1 : spoor_skip(next, "0123456789");
	if (next[0] == '.' && next[1] == '*') {
		*(*steps)++ = SPOOR_TAKE_INT;
		string_step = SPOOR_TAKE_COUNTED_STRING;
		next += 2;
	} else if (*next == '.') {
		unsigned int precision = 0;

		for (next++; *next >= '0' && *next <= '9'; next++) {
			precision = precision * 10 + (unsigned int)(*next - '0');
			precision = precision < SPOOR_TEXT_LIMIT ? precision : SPOOR_TEXT_LIMIT;
		}
		string_step = SPOOR_TAKE_STRING + precision;
	}

	const char *end = spoor_skip(next, "hlLqjzt");
	char length = end == next ? '\0' : end[-1];

	if (length == 'q' || (length == 'l' && end - next > 1))
		length = 'L';
	**steps = (uint16_t)spoor_step_for(*end, length, string_step);
	return *(*steps)++ ? end + 1 : NULL;
}

/* Returns the format's size, or 0 if only the C library can do it justice. */
SPOOR_APART size_t spoor_plan_format(const char *format, struct spoor_plan *plan)
{
	size_t size = __builtin_strlen(format);
	uint16_t *steps = plan->steps;

	plan->format = NULL;
	for (const char *next = format; (next = __builtin_strchr(next, '%'));) {
		if (steps + 3 >= plan->steps + SPOOR_STEP_LIMIT)
			return 0;
		next = next[1] == '%' ? next + 2 : spoor_plan_conversion(next + 1, &steps);
		if (!next)
			return 0;
	}
	*steps = SPOOR_DONE;
	return size <= SPOOR_FORMAT_LIMIT ? size : 0;
}

SPOOR_INLINE int spoor_add_string(struct spoor_draft *draft, const char *text, size_t precision,
				  size_t *allowance)
{
	size_t size =
		text ? spoor_measure(text, precision < *allowance ? precision : *allowance) : 0;
	uint16_t prefix = text ? (uint16_t)size : (uint16_t)SPOOR_NULL_STRING;

	if ((size_t)(draft->end - draft->next) < sizeof(prefix) + size)
		return 0;
	spoor_add(draft, &prefix, sizeof(prefix));
	if (text)
		spoor_add(draft, text, size);
	*allowance -= size;
	return 1;
}

#define SPOOR_ADD_AS(type, value)                            \
	do {                                                 \
		type widened = value;                        \
		spoor_add(draft, &widened, sizeof(widened)); \
	} while (0)

/* Returns false if they do not fit the chunk. */
SPOOR_INLINE int spoor_add_arguments(struct spoor_draft *draft, const uint16_t *step, int error,
				     va_list arguments)
{
	size_t allowance = SPOOR_TEXT_LIMIT;
	int latest = 0;

	for (; *step; step++) {
		if (draft->end - draft->next < 16)
			return 0;
		if (*step == SPOOR_TAKE_INT) {
			latest = va_arg(arguments, int);
			spoor_add(draft, &latest, sizeof(latest));
		} else if (*step >= SPOOR_TAKE_COUNTED_STRING) {
			int precision =
				*step >= SPOOR_TAKE_STRING ? *step - SPOOR_TAKE_STRING : latest;

			if (!spoor_add_string(draft, va_arg(arguments, const char *),
					      (size_t)precision, &allowance))
				return 0;
		} else if (*step == SPOOR_TAKE_LONG) {
			SPOOR_ADD_AS(int64_t, va_arg(arguments, long));
		} else if (*step == SPOOR_TAKE_UNSIGNED_LONG) {
			SPOOR_ADD_AS(uint64_t, va_arg(arguments, unsigned long));
		} else if (*step == SPOOR_TAKE_LONG_LONG) {
			SPOOR_ADD_AS(int64_t, va_arg(arguments, int64_t));
		} else if (*step == SPOOR_TAKE_POINTER) {
			SPOOR_ADD_AS(uint64_t, (uintptr_t)va_arg(arguments, void *));
		} else if (*step == SPOOR_TAKE_DOUBLE) {
			SPOOR_ADD_AS(double, va_arg(arguments, double));
		} else if (*step == SPOOR_TAKE_LONG_DOUBLE) {
			long double value = va_arg(arguments, long double);

			spoor_add(draft, &value, 10);
			spoor_add(draft, "\0\0\0\0\0", 6);
		} else if (*step == SPOOR_TAKE_ERRNO) {
			spoor_add(draft, &error, sizeof(error));
		} else {
			(void)va_arg(arguments, void *);
		}
	}
	return 1;
}

SPOOR_APART __attribute__((__format__(__printf__, 2, 0))) void spoor_format_here(
	struct spoor_writer *writer, const char *format, va_list arguments)
{
	struct spoor_draft draft;

	if (!spoor_start_entry(writer, SPOOR_TEXT_LIMIT + 1, &draft))
		return;
	*draft.next = 0;

	int size = __builtin_vsnprintf(draft.next, SPOOR_TEXT_LIMIT + 1, format, arguments);

	draft.next += size >= 0 && size <= (int)SPOOR_TEXT_LIMIT
			      ? (size_t)size
			      : spoor_measure(draft.next, SPOOR_TEXT_LIMIT);
	spoor_publish(writer, &draft, SPOOR_TEXT);
}

SPOOR_INLINE __attribute__((__format__(__printf__, 2, 3))) void spoor_put_formatted(
	int literal, const char *format, ...)
{
	int error = errno;
	struct spoor_writer *writer = spoor_claim();
	struct spoor_draft draft;
	va_list arguments;

	if (!writer)
		return;

	uint32_t hash = (uint32_t)(uintptr_t)format * 0x9e3779b1U;
	uint32_t slot = literal ? hash / (UINT32_MAX / SPOOR_FORMAT_SLOTS + 1) : SPOOR_FORMAT_SLOTS;
	struct spoor_plan *plan = &writer->plans[slot];
	int known = literal && plan->format == format;
	size_t format_size = known ? 0 : spoor_plan_format(format, plan);
	int done = !known && !format_size;

	if (done) {
		va_start(arguments, format);
		spoor_format_here(writer, format, arguments);
		va_end(arguments);
	}
	while (!done && spoor_start_entry(writer, format_size, &draft)) {
		draft.entry->format_size = (uint16_t)format_size;
		draft.entry->slot = (uint8_t)slot;
		if (!known)
			spoor_add(&draft, format, format_size);
		va_start(arguments, format);
		done = spoor_add_arguments(&draft, plan->steps, error, arguments);
		va_end(arguments);
		if (done) {
			spoor_publish(writer, &draft, SPOOR_FORMATTED);
			plan->format = format;
		} else {
			writer->room = 0;
		}
	}
	SPOOR_STORE(writer->busy, 0);
	errno = error;
}

#endif

SPOOR_INLINE void spoor_leave_scope(const int *begun)
{
	if (*begun)
		spoor_end();
}

#pragma GCC diagnostic pop

#endif
#endif
