/* What the kernel programs tell capture/images of the code that processes map. */
#pragma once

#include "abi/machine.h"

#define MAPPING_PATH_LIMIT 1024
#define MAPPING_RING_SIZE (2 << 20)

/* The hook on the end of system calls in which threads are held. */
#define HOLD_HOOK "on_memory_call"

struct image_settings {
	bool records_mappings;
	bool sends_notices;
	bool has_bare_process; /* see capture/images/bare_process.h */
};

/*
 * One version of a file, as the kernel maps it. Containers that share a layer have the same one,
 * and a file that an overlay has copied up is another.
 */
struct file_id {
	u64 node; /* the kernel's address of the inode; without BPF, the device */
	u64 inode;
	u64 size;
	u64 modified; /* in nanoseconds */
	u64 changed;  /* likewise; a new name or mode changes it too, but nobody can set it back */
};

enum {
	RECORD_MAPPING = RECORD_PRIVATE,
};

enum mapping_flags {
	MAPPING_NEW_IMAGE = 1, /* the process has lost its earlier mappings */
	MAPPING_VDSO = 2,
	MAPPING_MISSED = 4,	/* something has been mapped, and it is not known what */
	MAPPING_OTHER_ROOT = 8, /* the path leads spoor to another file, or none */
	MAPPING_GONE = 16,	/* the range has been unmapped */
};

/*
 * Memory has become executable. The path follows, if there is a file. From the kernel it comes as
 * components, the last first, each with a NUL; once the file is opened, as one string.
 */
struct mapping_record {
	struct record head;
	u64 start;
	u64 end;
	u64 offset;
	struct file_id file;

	/* Where there is no file with a name: the inode of the next, whose text this may be. */
	u64 neighbour;

	u32 path_size;
	s32 fd; /* spoor's own for the file, or -1 */

	/* For judging its /tmp/perf-PID.map, by when the process may be gone. */
	u64 process_start; /* 0 if these are unknown */
	u64 owner;
};

/* Who reads a notice. */
enum notice_channel {
	CHANNEL_WATCHER, /* the thread that calls the subscribers of capture/images */
	CHANNEL_GUARD,	 /* the process of capture/uprobes/guard.h */
	CHANNEL_COUNT
};

enum notice_kind {
	NOTICE_CODE, /* of a file that is new to the watcher, or with one of
			TRAITS_MAY_LACK_BREAKPOINTS */
	NOTICE_EXEC, /* with one of TRAITS_OF_EXEC */
	NOTICE_CHILD,
	NOTICE_UNFOLLOWED_CHILD,
	NOTICE_CGROUP_JOIN,
	NOTICE_CALLER, /* a tail call will return to an address that has no probe yet */

	/* For the guard. While probes are being armed, the watcher gets the first too. */
	NOTICE_DATA, /* a mapping has got breakpoints that do not belong there */
	NOTICE_COPY, /* memory that the program has filled is executable now */
};

enum notice_traits {
	TRAIT_SHARED = 1,
	TRAIT_WRITABLE = 2,
	TRAIT_PROTECTED = 4,		  /* it has become executable after it was mapped */
	TRAIT_LEADER_EXITED = 8,	  /* the first thread of its process has */
	TRAITS_MAY_LACK_BREAKPOINTS = 15, /* whether it gets breakpoints */

	TRAIT_EXECUTABLE = 16,
	TRAIT_OVERWRITTEN = 32, /* perhaps: the file has changed since it was probed */
	TRAIT_BESIDE_PROBED = 64,

	TRAIT_OTHER_THREAD = 128, /* than the first, to which links are bound, has called execve */
	TRAIT_GAINS_RIGHTS = 256, /* so the kernel drops the thread's perf events */
	TRAITS_OF_EXEC = 384,
};

struct image_notice {
	u16 kind;
	bool is_held;
	u32 detail; /* enum notice_traits; of NOTICE_CALLER, the site */

	/* A caller's address, a child's parent, a hash of a file's name, or a neighbour's node. */
	u64 subject;
	u64 mapped_by; /* of NOTICE_CODE: where the thread is in user space */

	struct mapping_record mapping; /* of the others than those on mappings, just the head */
};

/* The watcher has seen this file by this name. */
struct known_file {
	struct file_id id;
	u64 name;
	u64 epoch;
};

/* By the node: a file that has breakpoints between these offsets. */
struct probed_range {
	u64 changed; /* as in its struct file_id */
	u64 first;
	u64 last;
};

/* By the kernel's id of a thread that is to wait. */
struct hold {
	u64 positions[CHANNEL_COUNT]; /* in each ring, up to which it must have been read; or 0 */
	u32 tid;
	u32 is_waiting; /* for the watcher */
};

struct channel_state {
	u64 pending; /* notices whose threads wait; every call on the machine reads it */

	u64 task;	 /* the kernel's address of the thread that answers, or 0 */
	u64 stalled_at;	 /* its CPU time when a thread gave up; nobody waits until that changes */
	u64 given_up_at; /* the latest time that one did */
	u64 lost;	 /* notices that found no room */
	s64 unyielding;	 /* threads that wait and cannot be preempted */
	s32 process;	 /* the kernel's id of its process */
	s32 only_cpu;	 /* on which it can run, or -1 */
};

#define IDENTITY_SLOTS 32

struct image_control {
	struct channel_state channels[CHANNEL_COUNT];
	u32 wanted; /* a bit for each enum notice_kind */
	u32 held;   /* likewise */
	u64 epoch;
	u32 real_time_priority; /* the highest among the threads that were held */
	u32 has_data_mappings;	/* some process has mapped a probed file as data */
	u32 has_writable_code;	/* see capture/uprobes/writable_code.h */
	u32 is_arming; /* so the watcher hears of those too, as it may put breakpoints back */

	/* See capture/images/pauser.h. */
	s32 pauser;
	u64 pause_wanted_until;
	u64 pause_lasts_until;
	u64 paused_at;
	u64 pause_refused_at; /* as the thread has a debugger */

	/* The kernel's id of the bare process, and an address in it. */
	s32 bare_process;
	u64 bare_address;

	/* For the program `identify_file`. */
	u32 next_identity;
	struct file_id identities[IDENTITY_SLOTS];
};

enum memory_call {
	MEMORY_UNTOUCHED,
	MEMORY_MAP,
	MEMORY_PROTECT,
	MEMORY_UNMAP,
	MEMORY_REMAP,
	MEMORY_ADVISE, /* or lock: it may split a mapping */
};

/* Their numbers in one ABI, or all 0. */
struct memory_calls {
	u32 mmap, mprotect, pkey_mprotect, munmap, mremap, madvise, mlock, munlock, mlock2;
};

static inline __attribute__((always_inline)) enum memory_call memory_call_among(
	struct memory_calls calls, u32 number)
{
	if (!calls.mmap)
		return MEMORY_UNTOUCHED;
	if (number == calls.mmap)
		return MEMORY_MAP;
	if (number == calls.mprotect || number == calls.pkey_mprotect)
		return MEMORY_PROTECT;
	if (number == calls.munmap)
		return MEMORY_UNMAP;
	if (number == calls.mremap)
		return MEMORY_REMAP;
	if (number == calls.madvise || number == calls.mlock || number == calls.munlock ||
	    number == calls.mlock2)
		return MEMORY_ADVISE;
	return MEMORY_UNTOUCHED;
}

static inline enum memory_call memory_call_of(u32 abi, u32 number)
{
	if (abi == ABI_COMPAT)
		return memory_call_among((struct memory_calls)COMPAT_MEMORY_CALLS, number);
	return memory_call_among((struct memory_calls)NATIVE_MEMORY_CALLS, number);
}
