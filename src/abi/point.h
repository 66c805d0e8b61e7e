/* A hit of a point: a tracepoint, a probe, or a sampling clock. */
#pragma once

#include "abi/record.h"

enum hit_flags {
	POINT_UNTRACKED_TASK =
		1, /* in a task that no other record speaks of: idle, the kernel's, or exiting */
};

/* Pieces follow. */
struct point_record {
	struct task_record task;
	u32 point; /* the id of a DEFINE_POINT */
	u32 unused;
	u64 instruction_pointer; /* 0 for a tracepoint */
};

/* The first piece, if the point has fields: a tracepoint's raw record, or a probe's values. */
#define PIECE_POINT_DATA PIECE_POINT_KINDS
#define PIECE_POINT_CALLER (PIECE_POINT_KINDS + 1)  /* key: where a function returns to */
#define PIECE_POINT_PERIOD (PIECE_POINT_KINDS + 2)  /* key: this sample's, if not the point's */
#define PIECE_POINT_ADDRESS (PIECE_POINT_KINDS + 3) /* key: a sample's data address */

#define POINT_DATA_LIMIT 0xfff0U
#define POINT_FIXED_LIMIT 0x8000U /* also of one string */

enum value_state {
	VALUE_OPTIMISED_OUT,
	VALUE_WHOLE,
	VALUE_UNREADABLE,
	VALUE_CUT,  /* a string that goes on */
	VALUE_NULL, /* a string whose pointer is */
};

/* Takes a pointer's place among a probe's values. An unreadable string's bytes are its address. */
struct string_slot {
	u16 offset; /* in the data */
	u16 size;   /* without the NUL */
	u32 state;
};

#define KEPT_WORD_LIMIT 256

/* What the plan at a function's entry leaves for the one at its return; see bpf/kept_calls.h. */
struct kept_call {
	u64 fingerprint;
	u32 tid;
	u32 room;			 /* for words in the table, whose values end there */
	u64 known[KEPT_WORD_LIMIT / 64]; /* a bit for each word */
	u64 words[KEPT_WORD_LIMIT];
};

struct call_key {
	u32 point;
	u32 process;
	u64 function;
	u64 goroutine; /* or 0 */
	u64 frame;     /* the stack pointer at the entry, or its depth in the goroutine's stack */
};

struct point_settings {
	s64 nesting_offset; /* of bpf_prog_active, from a CPU's run queue */
	u32 scratch;	 /* where a ring's struct point_scratch is in its data; 0 without points */
	u32 spare_count; /* rings that no CPU tries first */
	u32 clock_site;	 /* the clocks that threads inherit have no cookie */
	u16 kept_words;	 /* of a call, at most; 0 if no probe keeps any */
	bool may_pin;	 /* programs can disable preemption */
};
