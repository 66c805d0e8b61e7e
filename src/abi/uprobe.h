/* What the programs behind user probes are told about a site, and what they tell spoor. */
#pragma once

#include "abi/integers.h"

enum uprobe_kind {
	UPROBE_HIT,
	UPROBE_LOOP_HEAD, /* a hit, unless its UPROBE_BACK_JUMP was just taken */
	UPROBE_BACK_JUMP, /* or another function's jump to this one's returns, which then are not
			     its own */
	UPROBE_RETURN,
	UPROBE_TAIL_CALL,
	UPROBE_RESUMPTION, /* where a function that made a tail call returns to */
	UPROBE_BYPASS,	   /* a jump to there, which is no return; it may follow a longjmp */
	UPROBE_LOADER,	   /* the dynamic loader has mapped libraries, and has not run them yet */
	UPROBE_SILENT,
	UPROBE_FORWARD, /* another version's call or jump to this entry, which then is no hit */
	UPROBE_BORROWING_CALL, /* another version's call, whose return is not this one's own */
};

#define UPROBE_ALWAYS 16
#define UPROBE_BY_REGISTER 17 /* a back jump by arm64's cbz or tbz, which `distance` holds */

union uprobe_cookie {
	struct {
		u32 site : 22; /* for record_probe() */
		u32 kind : 4;
		u32 condition : 5; /* of a jump: its own four bits, or one of the above */
		u32 has_jumps : 1; /* a return or a loop head may have one noted */
		s32 distance;	   /* from the address that the site's plan was made for */
	};
	u64 bits;
};

enum notice_kind {
	NOTICE_LIBRARIES,
	NOTICE_EXEC,

	NOTICE_CHILD,	 /* a process that is followed */
	NOTICE_STRANGER, /* one that is not, and has a copy of the breakpoints */
	NOTICE_NEWCOMER, /* to the cgroup */
	NOTICE_CALLER,	 /* a tail call will return to an address that has no probe yet */
	NOTICE_HEADLESS, /* the first thread of any process ends before the others */
};

enum exec_traits {
	EXEC_BY_OTHER_THREAD = 1, /* than the first, to which links are bound */
	EXEC_GAINS_RIGHTS = 2,	  /* so the kernel drops the thread's perf events */
};

struct uprobe_notice {
	u32 kind;
	u32 pid;
	u32 tid;
	u32 hold; /* the key of the thread's enum hold_state, or 0 if it does not wait */
	u32 site;
	u32 exec_traits;
	u64 address;
	u64 time;
	u64 parent; /* of a child */
};

/* The thread waits until spoor deletes this. */
enum hold_state {
	HOLD_ASKED, /* from the end of its system call on */
	HOLD_WAITING,
};

struct uprobe_control {
	u32 wanted;	/* a bit for each enum notice_kind */
	u32 held;	/* likewise */
	s64 hold_count; /* so that other threads need not look for theirs */
	u64 unanswered; /* notices that found no room, or whose thread gave up waiting */
};
