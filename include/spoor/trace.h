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
 * A process has one small buffer of chunks. For each mark a thread takes a free lane, which is a
 * list of chunks, and appends an entry. spoor reads them, and gives the chunks back. If there is no
 * lane, no chunk or no buffer, the thread passes the entry in a system call.
 */
#define SPOOR_LAYOUT_VERSION 2
#define SPOOR_MAGIC 0x53504f52 /* also the prctl option for requests, and the note's type */

#define SPOOR_FILE_NAME "spoor-marks"
#define SPOOR_CHUNK_SIZE 16384U
#define SPOOR_CHUNK_COUNT 32U /* the first holds the struct spoor_buffer */
#define SPOOR_BUFFER_SIZE 524288U
#define SPOOR_LANE_COUNT 8U /* each keeps its last chunk */
#define SPOOR_FORMAT_SLOTS 32U
#define SPOOR_FORMAT_LIMIT 2048U
#define SPOOR_TEXT_LIMIT 4098U /* enough to tell whether 4 kB and a newline were all */
#define SPOOR_ENTRY_LIMIT 8192U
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
	SPOOR_OPEN,	      /* the buffer's address, the module's, and a descriptor or -1 */
	SPOOR_JOIN,	      /* the buffer's address, and the thread's number in it */
	SPOOR_WAKE = 6,	      /* the buffer is filling; this and the next are never answered */
	SPOOR_PUT	      /* an entry's address and size */
};

/* `owner` is 0 until spoor has mapped the buffer, then a thread id, and at last one of these. */
#define SPOOR_OWNER_KILLED 0x40000000U /* the kernel's mark on a robust futex */
#define SPOOR_OWNER_LEFT 0x80000000U
#define SPOOR_OWNER_REFUSED 0xc0000000U /* it has never had one */
#define SPOOR_OWNER_MASK 0x3fffffffU

struct spoor_buffer {
	uint32_t owner;
	uint32_t is_first; /* of the session, which the module would unmap too if refused */
	uint64_t address;  /* in the program */
	uint64_t session;  /* its address; spoor may put that of another here as it refuses */
	uint64_t claimed;  /* when; spoor knows the buffer by it */
	uint32_t chunks_taken;
	uint32_t chunks_begun; /* since spoor cleared this */
	uint32_t first_chunks[SPOOR_LANE_COUNT];
};

/* Entries follow. */
struct spoor_chunk {
	uint32_t used; /* bytes, with these */
	uint32_t next;
	uint32_t unused[2];
};

enum spoor_kind {
	SPOOR_TEXT,
	SPOOR_BEGIN,
	SPOOR_END,
	SPOOR_INTEGER, /* a counter: eight bytes of value come before the name */
	SPOOR_REAL,
	SPOOR_FORMATTED, /* a format, unless the slot has it already, and then its arguments */
	SPOOR_THREAD	 /* no mark: `time` is the number of the thread that makes the next ones */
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
	uint32_t enabled; /* spoor writes a new odd number here when it attaches, */
	uint32_t latest;  /* and here, where it stays */
	uint64_t buffer;  /* its address */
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
#pragma GCC diagnostic ignored "-Walloca"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wglobal-constructors"
#pragma GCC diagnostic ignored "-Wunsafe-buffer-usage"
#endif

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
	(__builtin_expect(__atomic_load_n(&spoor_module_v2.enabled, __ATOMIC_RELAXED) != 0, 0) && \
	 spoor_is_heard())

#define SPOOR_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define SPOOR_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SPOOR_SWAP(place, old, value)                                                        \
	__extension__({                                                                      \
		__typeof__(place) expected = old;                                            \
		__atomic_compare_exchange_n(&(place), &expected, value, 0, __ATOMIC_SEQ_CST, \
					    __ATOMIC_SEQ_CST);                               \
	})
/* spoor's CPU has the line from its last round. Compilers emit prefetchw only if asked to. */
#ifdef __x86_64__
#define SPOOR_PREFETCH(address) __asm__("prefetchw %0" : : "m"(*(address)))
#else
#define SPOOR_PREFETCH(address) __builtin_prefetch(address, 1)
#endif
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
	SPOOR_MAP_FIXED = 0x10,
	SPOOR_MAP_ANONYMOUS = 0x20,
	SPOOR_MAP_NORESERVE = 0x4000,
	SPOOR_MFD_CLOEXEC = 1,
	SPOOR_RLIMIT_FSIZE = 1,
	SPOOR_RLIMIT_NOFILE = 7,
	SPOOR_MADV_REMOVE = 9,
	SPOOR_MADV_DONTDUMP = 16,
	SPOOR_MADV_WIPEONFORK = 18,
	SPOOR_FUTEX_WAIT = 0,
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

/* The program's end of a lane. */
struct spoor_writer {
	uint32_t busy;
	uint32_t room;
	uint32_t thread;  /* that made the last entry */
	uint32_t modules; /* the session's, when the plans were made */
	struct spoor_chunk *chunk;
	struct spoor_plan plans[SPOOR_FORMAT_SLOTS + 1];
};

/* A child of fork finds it zeroed. */
struct spoor_process {
	uint32_t is_opening;
	uint32_t generation; /* even, and 0 until the buffer is open */
	struct spoor_writer writers[SPOOR_LANE_COUNT];
};

/* Any thread may still be looking at it, so it is never unmapped, but serves each later spoor. */
struct spoor_session {
	struct spoor_process *process;
	struct spoor_buffer *buffer;
	uint32_t generations;
	uint32_t modules; /* so far; one may lie where another has been unloaded */
	uint32_t threads;
};

/* Libraries that are loaded late share little room for this. */
struct spoor_thread {
	uint32_t number; /* 0 if it is not traced */
	uint16_t
		generation; /* the session's for which that holds, or else the module's `enabled` */
	uint16_t tick;	    /* 0, or when it began to pass its marks in system calls */
};

#ifdef __cplusplus
extern "C" {
#endif
extern long spoor_syscall(long number, ...) __asm__("syscall");
extern int spoor_clock_gettime(int clock, struct spoor_time *time) __asm__("clock_gettime");
extern int spoor_getcpu(void) __asm__("sched_getcpu");

extern struct spoor_module spoor_module_v2;
extern struct spoor_session *spoor_session_v2;
extern uint32_t spoor_tried_v2;
extern SPOOR_PER_THREAD struct spoor_thread spoor_thread_v2;

/* It starts enabled, so that the first to look asks whether spoor is there. */
SPOOR_PER_MODULE __attribute__((__used__)) struct spoor_module spoor_module_v2 = {
	SPOOR_MAGIC, SPOOR_LAYOUT_VERSION, 1, 1, 0
};
SPOOR_PER_MODULE struct spoor_session *spoor_session_v2;
SPOOR_PER_MODULE uint32_t spoor_tried_v2; /* the `enabled` for which there is no buffer */
SPOOR_PER_MODULE SPOOR_PER_THREAD struct spoor_thread spoor_thread_v2;
#ifdef __cplusplus
}
#endif

__asm__(".pushsection .note.spoor, \"a\", %note\n"
	".balign 4\n"
	".long 6, 4, 0x53504f52\n"
	".asciz \"spoor\"\n"
	".balign 4\n"
	".long spoor_module_v2 - .\n"
	".popsection");

/* Finding spoor. All this runs with signals blocked. */

SPOOR_INLINE void spoor_tell(enum spoor_request request, const void *buffer, size_t number,
			     long file)
{
	spoor_syscall(SYS_prctl, (long)SPOOR_MAGIC, SPOOR_LAYOUT_VERSION << 8 | (long)request,
		      buffer, number, file);
}

SPOOR_INLINE int spoor_request(enum spoor_request request, const void *buffer, size_t number,
			       long file)
{
	uint64_t answer = 1U << (SPOOR_SIGCHLD - 1);
	struct spoor_time no_wait = { 0, 0 };
	int info[32] = { 0 };

	spoor_tell(request, buffer, number, file);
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

SPOOR_INLINE void *spoor_map(void *place, size_t size, long flags, long file)
{
#ifdef SYS_mmap2
	long number = SYS_mmap2;
#else
	long number = SYS_mmap;
#endif
	flags |= (place ? SPOOR_MAP_FIXED : 0) | (file < 0 ? SPOOR_MAP_ANONYMOUS : 0);

	long address = spoor_syscall(number, place, size, (long)SPOOR_PROT_READ_WRITE,
				     flags | SPOOR_MAP_NORESERVE, file, 0L);

	return address == -1 ? NULL : (void *)address;
}

SPOOR_INLINE void spoor_unmap(void *memory, size_t size)
{
	if (memory)
		spoor_syscall(SYS_munmap, memory, size);
}

SPOOR_INLINE long spoor_advise(void *memory, size_t size, long advice)
{
	return spoor_syscall(SYS_madvise, memory, size, advice);
}

SPOOR_INLINE int spoor_limit_allows(long resource, uint64_t amount)
{
	uint64_t limits[2] = { 0, 0 };

	return !spoor_syscall(SYS_prlimit64, 0L, resource, 0L, limits) && amount <= limits[0];
}

SPOOR_INLINE uint64_t spoor_now(void)
{
	struct spoor_time now = { 0, 0 };

	spoor_clock_gettime(SPOOR_CLOCK_MONOTONIC, &now);
	return (uint64_t)now.seconds * 1000000000U + (uint64_t)now.nanoseconds;
}

/* A thread tries a full buffer again in 65 us. With none, it looks for spoor every 67 ms. */
SPOOR_INLINE uint16_t spoor_tick(uint16_t generation)
{
	return (uint16_t)(spoor_now() >> (generation % 2 ? 26 : 16) | 0x8000);
}

/* Returns 0 unless spoor reads the buffer. */
SPOOR_INLINE uint16_t spoor_generation(const struct spoor_session *session)
{
	uint32_t generation =
		session ? __atomic_load_n(&session->process->generation, __ATOMIC_SEQ_CST) : 0;

	return (uint16_t)(generation && SPOOR_LOAD(session->buffer->owner) & SPOOR_OWNER_MASK
				  ? generation
				  : 0);
}

/* The new buffer takes the old one's place. Returns false if spoor does not claim it soon. */
SPOOR_INLINE int spoor_offer(struct spoor_session *session, long file)
{
	void *memory = spoor_map(session->buffer, SPOOR_BUFFER_SIZE, SPOOR_MAP_SHARED, file);
	struct spoor_buffer *buffer = (struct spoor_buffer *)memory;
	struct spoor_time patience = { 0, 50000000 };

	if (!buffer)
		return 0;
	spoor_advise(buffer, SPOOR_BUFFER_SIZE, SPOOR_MADV_DONTDUMP);
	buffer->is_first = !session->buffer;
	buffer->address = (uintptr_t)buffer;
	buffer->session = (uintptr_t)session;
	buffer->chunks_taken = 1;
	session->buffer = buffer;
	if (spoor_request(SPOOR_OPEN, buffer, (uintptr_t)&spoor_module_v2, file))
		spoor_syscall(SYS_futex, &buffer->owner, (long)SPOOR_FUTEX_WAIT, 0L, &patience);
	(void)SPOOR_SWAP(buffer->owner, 0, SPOOR_OWNER_REFUSED);
	return SPOOR_LOAD(buffer->owner) != SPOOR_OWNER_REFUSED;
}

/* It keeps none of the last descriptors. Passing the limit on a file's size would raise SIGXFSZ. */
SPOOR_INLINE int spoor_offer_file(struct spoor_session *session)
{
	long file = spoor_syscall(SYS_memfd_create, SPOOR_FILE_NAME, (long)SPOOR_MFD_CLOEXEC);
	int claimed = file >= 0 && spoor_limit_allows(SPOOR_RLIMIT_NOFILE, (uint64_t)file + 64) &&
		      spoor_limit_allows(SPOOR_RLIMIT_FSIZE, SPOOR_BUFFER_SIZE) &&
		      !spoor_syscall(SYS_ftruncate, file, (long)SPOOR_BUFFER_SIZE) &&
		      spoor_offer(session, file);

	if (file >= 0)
		spoor_syscall(SYS_close, file);
	return claimed;
}

/* Returns false if a thread is still in the middle of a mark for an earlier spoor. */
SPOOR_INLINE int spoor_reset_writers(struct spoor_process *process)
{
	__atomic_store_n(&process->generation, 0, __ATOMIC_SEQ_CST);
	for (uint32_t lane = 0; lane < SPOOR_LANE_COUNT; lane++) {
		struct spoor_writer *writer = &process->writers[lane];

		if (__atomic_load_n(&writer->busy, __ATOMIC_SEQ_CST))
			return 0;
		writer->room = writer->thread = writer->modules = 0;
		writer->chunk = NULL;
	}
	return 1;
}

/* Other threads do not wait for this. Returns true if spoor has claimed the buffer. */
SPOOR_INLINE int spoor_open(struct spoor_session *session)
{
	struct spoor_process *process = session->process;

	if (!SPOOR_SWAP(process->is_opening, 0, 1))
		return 0;

	int claimed = !spoor_generation(session) && spoor_reset_writers(process) &&
		      (spoor_ask(SPOOR_ASK_DESCRIPTOR) ? spoor_offer_file(session)
						       : spoor_offer(session, -1));

	if (claimed)
		SPOOR_STORE(process->generation, session->generations++ % 32767 * 2 + 2);
	SPOOR_STORE(process->is_opening, 0);
	return claimed;
}

/* Returns a new one, or that of another module, or NULL. */
SPOOR_INLINE struct spoor_session *spoor_find_session(void)
{
	void *process = spoor_map(NULL, sizeof(struct spoor_process), SPOOR_MAP_PRIVATE, -1);
	void *memory = spoor_map(NULL, sizeof(struct spoor_session), SPOOR_MAP_PRIVATE, -1);
	struct spoor_session *session = (struct spoor_session *)memory;
	void *other = NULL;

	if (process && session &&
	    !spoor_advise(process, sizeof(struct spoor_process), SPOOR_MADV_WIPEONFORK)) {
		session->process = (struct spoor_process *)process;
		session->modules = 1;
		if (spoor_open(session))
			return session;
		if (session->buffer && session->buffer->session != (uintptr_t)session)
			other = (void *)(uintptr_t)session->buffer->session;
		spoor_unmap(session->buffer, SPOOR_BUFFER_SIZE);
	}
	spoor_unmap(process, sizeof(struct spoor_process));
	spoor_unmap(session, sizeof(*session));
	if (other)
		__atomic_fetch_add(&((struct spoor_session *)other)->modules, 1, __ATOMIC_SEQ_CST);
	return (struct spoor_session *)other;
}

SPOOR_INLINE void spoor_get_buffer(struct spoor_session *session)
{
	if (session) {
		spoor_open(session);
	} else if ((session = spoor_find_session())) {
		spoor_module_v2.buffer = (uintptr_t)session->buffer;
		SPOOR_STORE(spoor_session_v2, session);
	}
}

/* It does not if a spoor has attached meanwhile. One that was killed could not free the pages. */
SPOOR_INLINE void spoor_turn_off(struct spoor_session *session, uint32_t enabled)
{
	(void)SPOOR_SWAP(spoor_module_v2.enabled, enabled, 0);
	if (!session || !SPOOR_SWAP(session->process->is_opening, 0, 1))
		return;
	if (SPOOR_LOAD(session->buffer->owner) == SPOOR_OWNER_KILLED)
		spoor_advise(session->buffer, SPOOR_BUFFER_SIZE, SPOOR_MADV_REMOVE);
	SPOOR_STORE(session->process->is_opening, 0);
}

SPOOR_INLINE void spoor_join(struct spoor_thread *self)
{
	uint32_t enabled = SPOOR_LOAD(spoor_module_v2.enabled), tried = SPOOR_LOAD(spoor_tried_v2);
	struct spoor_session *session = SPOOR_LOAD(spoor_session_v2);
	int is_traced = enabled && spoor_ask(SPOOR_ASK);

	if (is_traced && !spoor_generation(session) && tried != enabled &&
	    SPOOR_SWAP(spoor_tried_v2, tried, enabled))
		spoor_get_buffer(SPOOR_LOAD(spoor_session_v2));
	session = SPOOR_LOAD(spoor_session_v2);

	uint16_t generation = spoor_generation(session);

	/* With no buffer, only a thread that was traced can tell that spoor has gone. */
	if (generation)
		SPOOR_STORE(spoor_tried_v2, 0);
	else if (!is_traced && (SPOOR_LOAD(spoor_tried_v2) != enabled || self->number))
		spoor_turn_off(session, enabled);

	if (!is_traced || !generation)
		self->number = (uint32_t)is_traced;
	else if (self->generation != generation || !self->number)
		self->number =
			__atomic_add_fetch(&session->threads, 1, __ATOMIC_RELAXED) | 1U << 31;
	self->generation = generation ? generation : (uint16_t)enabled;
	self->tick = 0;
	if (is_traced &&
	    !(generation && spoor_request(SPOOR_JOIN, session->buffer, self->number, 0)))
		self->tick = spoor_tick(self->generation);
}

SPOOR_APART __attribute__((__cold__)) void spoor_connect(void)
{
	uint64_t blocked = ~(uint64_t)SPOOR_FAULT_SIGNALS, before = 0;
	int error = errno;

	if (spoor_syscall(SYS_rt_sigprocmask, (long)SPOOR_SIG_BLOCK, &blocked, &before,
			  sizeof(blocked))) {
		SPOOR_STORE(spoor_module_v2.enabled, 0);
	} else {
		spoor_join(&spoor_thread_v2);
		spoor_syscall(SYS_rt_sigprocmask, (long)SPOOR_SIG_SETMASK, &before, 0L,
			      sizeof(before));
	}
	errno = error;
}

SPOOR_APART int spoor_is_heard(void)
{
	const struct spoor_thread *self = &spoor_thread_v2;
	uint16_t generation = spoor_generation(SPOOR_LOAD(spoor_session_v2));

	if (!generation)
		generation = (uint16_t)SPOOR_LOAD(spoor_module_v2.enabled);
	if (self->generation != generation || (self->tick && self->tick != spoor_tick(generation)))
		spoor_connect();
	return generation && self->number;
}

/* Before the program can forbid itself system calls, or mind the delay. */
static __attribute__((__constructor__)) void spoor_start(void)
{
	(void)spoor_enabled();
}

/* Entries. */

/* What the program has passed. */
struct spoor_mark {
	enum spoor_kind kind;
	int is_literal;
	const char *text;  /* or format */
	const void *value; /* of a counter */
	int error;
};

/* Where an entry is being built. */
struct spoor_draft {
	char *next;
	char *end;
};

SPOOR_INLINE int spoor_fits(const struct spoor_draft *draft, size_t size)
{
	return (size_t)(draft->end - draft->next) >= size;
}

SPOOR_INLINE void spoor_add(struct spoor_draft *draft, const void *bytes, size_t size)
{
	__builtin_memcpy(draft->next, bytes, size);
	draft->next += size;
}

SPOOR_INLINE size_t spoor_measure(const char *text, size_t limit)
{
	/* A compiler that sees a short array takes the limit for a mistake. */
	__asm__("" : "+r"(text));

	const char *end = (const char *)__builtin_memchr(text, 0, limit);

	return end ? (size_t)(end - text) : limit;
}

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

/* These return false if the draft has too little room. */
SPOOR_INLINE int spoor_add_string(struct spoor_draft *draft, const char *text, size_t precision,
				  size_t *allowance)
{
	size_t size =
		text ? spoor_measure(text, precision < *allowance ? precision : *allowance) : 0;
	uint16_t prefix = text ? (uint16_t)size : (uint16_t)SPOOR_NULL_STRING;

	if (!spoor_fits(draft, sizeof(prefix) + size))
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

SPOOR_INLINE int spoor_add_arguments(struct spoor_draft *draft, const uint16_t *step, int error,
				     va_list arguments)
{
	size_t allowance = SPOOR_TEXT_LIMIT;
	int latest = 0;

	for (; *step; step++) {
		if (!spoor_fits(draft, 16))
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

SPOOR_APART __attribute__((__format__(__printf__, 2, 0))) int spoor_format_here(
	struct spoor_draft *draft, const char *format, va_list arguments)
{
	int holds_any = spoor_fits(draft, SPOOR_TEXT_LIMIT + 1);
	size_t room = holds_any ? SPOOR_TEXT_LIMIT + 1 : (size_t)(draft->end - draft->next);

	*draft->next = 0;

	size_t size = (size_t)__builtin_vsnprintf(draft->next, room, format, arguments);

	draft->next += size < room ? size : spoor_measure(draft->next, room - 1);
	return size < room || holds_any;
}

SPOOR_INLINE int spoor_add_name(struct spoor_draft *draft, const struct spoor_mark *mark)
{
	size_t size = spoor_measure(mark->text, SPOOR_TEXT_LIMIT);

	if (!spoor_fits(draft, sizeof(int64_t) + size))
		return 0;
	if (mark->value)
		spoor_add(draft, mark->value, sizeof(int64_t));
	spoor_add(draft, mark->text, size);
	return 1;
}

SPOOR_INLINE int spoor_add_formatted(struct spoor_draft *draft, struct spoor_entry *entry,
				     const struct spoor_mark *mark, struct spoor_plan *plan,
				     va_list arguments)
{
	if (entry->slot == SPOOR_FORMAT_SLOTS || plan->format != mark->text) {
		size_t size = spoor_plan_format(mark->text, plan);

		if (!size) {
			entry->kind = SPOOR_TEXT;
			errno = mark->error;
			return spoor_format_here(draft, mark->text, arguments);
		}
		if (!spoor_fits(draft, size))
			return 0;
		spoor_add(draft, mark->text, size);
		entry->format_size = (uint16_t)size;
	}
	if (!spoor_add_arguments(draft, plan->steps, mark->error, arguments))
		return 0;
	plan->format = mark->text;
	return 1;
}

/* There is room for more than the struct spoor_entry. The caller adds the time and the CPU. */
SPOOR_APART int spoor_add_entry(struct spoor_draft *draft, const struct spoor_mark *mark,
				uint32_t slot, struct spoor_plan *plan, va_list arguments)
{
	struct spoor_entry *entry = (struct spoor_entry *)(void *)draft->next;
	va_list copy;

	entry->format_size = 0;
	entry->kind = (uint8_t)mark->kind;
	entry->slot = (uint8_t)slot;
	draft->next += sizeof(*entry);
	va_copy(copy, arguments);

	int fits = mark->kind == SPOOR_FORMATTED
			   ? spoor_add_formatted(draft, entry, mark, plan, copy)
			   : spoor_add_name(draft, mark);

	va_end(copy);
	entry->size = (uint16_t)(draft->next - (char *)(entry + 1));
	return fits;
}

/* Writing. */

SPOOR_APART int spoor_next_chunk(const struct spoor_session *session, uint32_t lane)
{
	struct spoor_writer *writer = &session->process->writers[lane];
	struct spoor_buffer *buffer = session->buffer;
	struct spoor_chunk *last = writer->chunk;
	uint32_t taken, index;

	/* Once spoor has gone, the bits mean nothing. */
	do {
		taken = SPOOR_LOAD(buffer->chunks_taken);
		index = ~taken ? (uint32_t)__builtin_ctz(~taken) : 0;
		if (!index || !spoor_generation(session))
			return 0;
	} while (!SPOOR_SWAP(buffer->chunks_taken, taken, taken | 1U << index));

	void *memory = (char *)buffer + (size_t)index * SPOOR_CHUNK_SIZE;
	struct spoor_chunk *chunk = (struct spoor_chunk *)memory;

	chunk->used = sizeof(*chunk);
	chunk->next = 0;
	SPOOR_STORE(*(last ? &last->next : &buffer->first_chunks[lane]), index);
	writer->chunk = chunk;
	writer->room = SPOOR_CHUNK_SIZE - sizeof(*chunk);
	/* Waking spoor costs as much as many marks, so it waits until half of the room is used. */
	if ((__atomic_add_fetch(&buffer->chunks_begun, 1, __ATOMIC_RELAXED) + index) / 2 ==
	    SPOOR_CHUNK_COUNT / 2)
		spoor_tell(SPOOR_WAKE, NULL, 0, 0);
	return 1;
}

/*
 * Returns false if the chunk is full. A signal handler may fork in the middle of a mark, and the
 * child then finds the writer zeroed; so a pointer is read once and checked.
 */
SPOOR_INLINE int spoor_append(struct spoor_writer *writer, const struct spoor_mark *mark,
			      uint32_t cpu, va_list arguments)
{
	struct spoor_chunk *chunk = SPOOR_LOAD(writer->chunk);
	uint32_t room = SPOOR_LOAD(writer->room), thread = spoor_thread_v2.number;
	uint32_t hash = (uint32_t)(uintptr_t)mark->text * 0x9e3779b1U;
	uint32_t slot = mark->is_literal ? hash / (UINT32_MAX / SPOOR_FORMAT_SLOTS + 1)
					 : SPOOR_FORMAT_SLOTS;

	if (!chunk || room <= 2 * sizeof(struct spoor_entry))
		return 0;

	char *end = (char *)chunk + SPOOR_CHUNK_SIZE;
	struct spoor_entry *entry = (struct spoor_entry *)(void *)(end - room);

	SPOOR_PREFETCH(end - room + 1024);
	if (writer->thread != thread) {
		struct spoor_entry change = { thread, 0, 0, 0, SPOOR_THREAD, 0 };

		*entry++ = change;
	}

	struct spoor_draft draft = { (char *)entry, end };

	if (!spoor_add_entry(&draft, mark, slot, &writer->plans[slot], arguments))
		return 0;
	entry->cpu = (uint16_t)cpu;
	entry->time = spoor_now();
	if (SPOOR_LOAD(writer->chunk) == chunk) {
		writer->thread = thread;
		writer->room = (uint32_t)(end - draft.next) & ~7U;
		SPOOR_STORE(chunk->used, SPOOR_CHUNK_SIZE - writer->room);
	}
	return 1;
}

SPOOR_INLINE int spoor_put_in_buffer(const struct spoor_mark *mark, va_list arguments)
{
	const struct spoor_session *session = SPOOR_LOAD(spoor_session_v2);

	if (!session)
		return 0;

	uint32_t cpu = (uint32_t)spoor_getcpu(), lane = cpu % SPOOR_LANE_COUNT;

	while (!SPOOR_SWAP(session->process->writers[lane].busy, 0, 1)) {
		lane = (lane + 1) % SPOOR_LANE_COUNT;
		if (lane == cpu % SPOOR_LANE_COUNT)
			return 0;
	}

	struct spoor_writer *writer = &session->process->writers[lane];
	uint16_t generation = spoor_generation(session);
	int ok = generation && generation == spoor_thread_v2.generation;

	if (ok && writer->modules != SPOOR_LOAD(session->modules)) {
		writer->modules = SPOOR_LOAD(session->modules);
		__builtin_memset(writer->plans, 0, sizeof(writer->plans));
	}
	while (ok && !spoor_append(writer, mark, cpu, arguments))
		ok = spoor_next_chunk(session, lane);
	SPOOR_STORE(writer->busy, 0);
	return ok;
}

/* Returns false if `size` bytes of stack are too few. */
SPOOR_APART int spoor_put_in_call(const struct spoor_mark *mark, size_t size, va_list arguments)
{
	char *entry = (char *)__builtin_alloca(size);
	struct spoor_draft draft = { entry, entry + size };
	struct spoor_plan plan;

	if (!spoor_add_entry(&draft, mark, SPOOR_FORMAT_SLOTS, &plan, arguments))
		return 0;
	spoor_tell(SPOOR_PUT, entry, (size_t)(draft.next - entry), 0);
	return 1;
}

/* The arguments are those of a format. */
SPOOR_APART void spoor_put(enum spoor_kind kind, int is_literal, const void *value,
			   const char *text, va_list arguments)
{
	struct spoor_mark mark = { kind, is_literal, text ? text : "(null)", value, errno };
	struct spoor_thread *self = &spoor_thread_v2;

	if (self->tick || !spoor_put_in_buffer(&mark, arguments)) {
		for (size_t size = 256; !spoor_put_in_call(&mark, size, arguments);)
			size += size < 2048 ? size : 1024;
		/* If spoor has lost that mark, it says so as the thread joins again. */
		if (!self->tick)
			self->tick = spoor_tick(self->generation);
	}
	errno = mark.error;
}

SPOOR_INLINE __attribute__((__format__(__printf__, 2, 3))) void spoor_put_formatted(
	int literal, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	spoor_put(SPOOR_FORMATTED, literal, NULL, format, arguments);
	va_end(arguments);
}

/* Only a function of this kind can make the empty list. */
SPOOR_INLINE void spoor_put_plain(enum spoor_kind kind, const void *value, const char *name, ...)
{
	va_list none;

	va_start(none, name);
	spoor_put(kind, 0, value, name, none);
	va_end(none);
}

SPOOR_INLINE void spoor_put_name(enum spoor_kind kind, const char *name)
{
	spoor_put_plain(kind, NULL, name);
}

SPOOR_INLINE void spoor_put_counter(const char *name, long double value)
{
	int fits = __builtin_isgreaterequal(value, (long double)INT64_MIN) &&
		   __builtin_islessequal(value, (long double)INT64_MAX);
	int64_t integer = fits ? (int64_t)value : 0;
	double real = (double)value;

	if (fits && !__builtin_islessgreater(value, (long double)integer))
		spoor_put_plain(SPOOR_INTEGER, &integer, name);
	else
		spoor_put_plain(SPOOR_REAL, &real, name);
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
