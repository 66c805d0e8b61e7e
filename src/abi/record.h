/*
 * What a back end captures. A record is raw: numbers, and pieces of memory that decoders look up by
 * address. Every record is a multiple of 8 bytes long, and ids are those of spoor's PID namespace.
 */
#pragma once

#include "abi/integers.h"

#define COMM_SIZE 16
#define CALL_ARG_COUNT 6
#define SIGINFO_SIZE 48
#define RECORD_ALIGN(size) (((size) + 7) & ~7U)

enum abi {
	ABI_X86_64,
	ABI_I386,
	ABI_ARM64,
	ABI_ARM,
	ABI_COUNT
};

/* Each architecture has two ABIs, the 64-bit one first. */
static inline bool abi_is_32_bit(u32 abi)
{
	return abi & 1;
}

static inline const char *abi_name(u32 abi)
{
	static const char *const names[ABI_COUNT] = { "x86_64", "i386", "arm64", "arm" };

	return names[abi];
}

enum record_kind {
	RECORD_CALL_ENTRY = 1,
	RECORD_CALL_EXIT,
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_EXIT,
	RECORD_SIGNAL,
	RECORD_LOSS,
	RECORD_ATTACH,
	RECORD_URING_SUBMIT,   /* a struct entry_record */
	RECORD_URING_COMPLETE, /* a struct return_record, with a PIECE_OPERATION */
	RECORD_TICK,	       /* only a struct record: tracing has gone on until then */
	RECORD_DEFINITION,
	RECORD_SWITCH_OUT, /* this and the next three: see abi/schedule.h */
	RECORD_SWITCH_IN,
	RECORD_WAKEUP,
	RECORD_FAULT,
	RECORD_POINT, /* see abi/point.h */
	RECORD_MARK,  /* see abi/mark.h */
	RECORD_GAP,   /* a struct loss_record: a part of a recording cannot be read */

	/* From here on, kinds that only their source sees; see capture/source.h. */
	RECORD_PRIVATE = 128,
};

#define UNKNOWN_CPU 0xffff
#define TICK_DELAY 50000000

struct record {
	u32 size;
	u8 kind;
	u8 flags; /* of the kind's own set */
	u16 cpu;
	u64 time; /* CLOCK_MONOTONIC, in nanoseconds */
	u32 pid;
	u32 tid;
};

/* How every record but a call's exit starts. */
struct task_record {
	struct record head;
	char comm[COMM_SIZE];
};

enum entry_flags {
	ENTRY_COLD = 1,	    /* some memory was not resident; the exit hook reads it again */
	ENTRY_REREAD = 2,   /* that second reading */
	ENTRY_LATE = 4,	    /* made at exit: seccomp denied the call, or it began before tracing */
	ENTRY_ATTACHED = 8, /* the thread was found blocked in this call */
	ENTRY_DELAYED = 16, /* made after the call's start, which PIECE_START_TIME has */
	ENTRY_FOREIGN_PIDS = 32, /* its pids are those of another namespace than spoor's */
	ENTRY_RESUMED = 64,	 /* not the thread's doing: in a checkpoint, or as tracing ends */
	ENTRY_TIMED = 128,	 /* though it is late, the call's start is known */
};

/* Whether the call has lasted longer than its records say, by an unknown time. */
static inline bool entry_lacks_start(u8 flags)
{
	return flags & ENTRY_ATTACHED || (flags & (ENTRY_LATE | ENTRY_TIMED)) == ENTRY_LATE;
}

/* In the first argument of an io_uring operation: this is a registered file's index. */
#define URING_FIXED_FILE (1ULL << 32)

/*
 * Pieces follow. For an io_uring operation, `number` identifies it until it completes, the stack
 * pointer is its addr3, and the instruction pointer its user data.
 */
struct entry_record {
	struct task_record task;
	u32 number;
	u16 abi;
	u16 slot; /* in the ABI's table of calls; see abi/fetch.h */
	u64 args[CALL_ARG_COUNT];
	u64 stack_pointer;
	u64 instruction_pointer;
};

enum return_flags {
	RETURN_DYING = 1, /* the thread has been killed, and will never see this result */
	RETURN_MORE = 2,  /* the operation will complete again */

	/* Tampering. */
	RETURN_INJECTED = 4, /* the call was not made */
	RETURN_SUCCESS = 8,  /* and the result is none of the errors, even if it has one's value */
	RETURN_POKED = 16,
	RETURN_DELAYED = 32,
};

/* Belongs to the thread's latest entry. Pieces follow. */
struct return_record {
	struct record head;
	s64 result;
};

enum piece_kind {
	PIECE_MEMORY,		 /* key: the address */
	PIECE_DESCRIPTOR,	 /* key: the descriptor; see abi/descriptor.h */
	PIECE_DESCRIPTOR_DETAIL, /* likewise */
	PIECE_CPU_TIME,		 /* key: the nanoseconds that the call spent on a CPU */
	PIECE_OPERATION,	 /* key: the number of the submission */
	PIECE_START_TIME,	 /* key: when the call began */
	PIECE_STACK,		 /* key: the id of a DEFINE_STACK */
	PIECE_INNER_IDS,	 /* on a fork or an attach: a struct inner_ids */
	PIECE_WARNING,		 /* on a loss that cannot be counted; see event/warnings.h */
	PIECE_CHOSEN,		 /* never stored: -P chose this entry before its memory was poked */
	PIECE_TASK_NAMES,	 /* key: task_key(); see abi/task_ids.h */
	PIECE_NAMESPACES,	 /* likewise */
	PIECE_EARLIER_CALL,	 /* key: the slot of the call that attaching interrupted */
	PIECE_VCPU = 15,	 /* key: the vCPU's number; see event/vcpu.h */
	PIECE_POINT_KINDS = 16,	 /* these sixteen are in abi/point.h */
	PIECE_MARK_KINDS = 32,	 /* and these in abi/mark.h */
	PIECE_PRIVATE = 128,	 /* as RECORD_PRIVATE */
};

/* Followed by its bytes, padded to 8. */
struct piece {
	u64 key;
	u32 size;
	u16 kind;
	u16 hit_unreadable; /* the next byte was wanted, and unreadable */
};

/* What a thread's own PID namespace calls it, if that is not spoor's. */
struct inner_ids {
	u32 pid;
	u32 tid;
	u64 namespace; /* its inode */
};

struct inner_ids_piece {
	struct piece head;
	struct inner_ids ids;
};

/* In the child's name. */
struct fork_record {
	struct task_record task;
	u32 parent_pid;
	u32 parent_tid;
};

enum exec_flags {
	EXEC_DETACHES = 1, /* never stored: the thread is not traced any further */
};

/*
 * Where hooks cannot fault pages in, two pieces follow: the file name, and the new program's
 * argument and environment strings.
 */
struct exec_record {
	struct task_record task;
	u32 old_tid; /* differs when a thread other than the leader made the call */
	u32 arg_count;
	u32 env_count;
	u32 interpreted; /* an interpreter has replaced argv[0] */
};

enum attach_flags {
	ATTACH_ASLEEP = 1,
	ATTACH_RUNNABLE = 2,
	ATTACH_ON_CPU = 4,
	ATTACH_RESUMED = 8,  /* in a recording's checkpoint: it was traced before */
	ATTACH_STOPPED = 16, /* and no SIGNAL_EARLIER follows */
};

struct attach_record {
	struct task_record task;
	u32 thread_count; /* on the first thread of each process, else 0 */
	u32 parent_pid;
};

enum exit_flags {
	EXIT_LAST = 1, /* of its process */
	EXIT_REAPED =
		2, /* what wait() said of the command, for when its last thread is not traced */
};

struct exit_record {
	struct task_record task;
	u32 status; /* as wait() gives it */
	u32 unused;
};

enum signal_flags {
	SIGNAL_IGNORED = 1, /* dropped as it was sent */
	SIGNAL_FATAL = 2,   /* ended the process as it was sent */
	SIGNAL_STOPS = 4,
	SIGNAL_EARLIER = 8, /* it stopped the process before tracing; only its number is known */
};

struct signal_record {
	struct task_record task;
	u8 info[SIGINFO_SIZE];	 /* the start of a 64-bit siginfo_t */
	u64 instruction_pointer; /* 0 if unknown */
};

enum loss_flags {
	LOSS_THREAD_GONE = 1, /* its exit is among the losses */
	LOSS_CLOSING = 2,     /* means nothing outside the kernel programs */
	LOSS_ONLY_MARKS = 4,  /* so what is known of the threads still holds */
};

/* Stands where the lost events would have stood. A tid of 0 means that the threads are unknown. */
struct loss_record {
	struct task_record task;
	u64 events;
	u64 results; /* of calls whose entry was recorded */
};

enum definition_kind {
	DEFINE_FILE = 1,       /* the path of a mapped file, as a PIECE_DESCRIPTOR has it */
	DEFINE_INTERFACE,      /* by its index, a network interface's name */
	DEFINE_NETLINK_FAMILY, /* likewise */
	DEFINE_POINT,
	DEFINE_KERNEL_SYMBOL,
	DEFINE_KERNEL_STRING,
	DEFINE_STACK,
	DEFINE_FRAME,
	DEFINE_OBJECT,
	DEFINE_MARK_SITE,
	DEFINE_INNER_IDS, /* by its tid, of a thread that turns up with no fork or attach */
	DEFINE_CLOCK,	  /* a struct clock_change; they are numbered from 0, in time order */
	DEFINE_BOOT,	  /* id 0: the Unix time of the boot, as s64 nanoseconds */
	DEFINITION_KIND_COUNT
};

/* The time of day has been set, or the machine has been suspended. */
struct clock_change {
	u64 time;
	s64 realtime_offset; /* what to add to that time and later ones for the Unix time */
};

/* Says what an id stands for in the records that follow. Its time means nothing. Bytes follow. */
struct definition_record {
	struct record head; /* `flags` is the enum definition_kind */
	u32 id;
	u32 size;
};

static inline const void *piece_bytes(const struct piece *piece)
{
	return piece + 1;
}
