/* Where each process has executable memory. A zeroed struct processes is empty. */
#pragma once

#include "base/hash_map.h"
#include "stack/jit_names.h"
#include "stack/object.h"

/* What has been worked out for an address. */
struct code_site {
	struct unwind_rule *rule; /* or NULL */
	struct object *object; /* a member, if the mapped file is an archive; NULL if unreadable */
	u64 address;	       /* in the file */
	u64 inside;	       /* one less, if it is the instruction before that counts */
	const struct symbol *symbol; /* or NULL */
	bool unreadable;
	bool follows_call;
	bool is_planted;
	bool sought_flow;
	bool keeps_frame_pointer; /* it has no rule, but was seen to */

	/* For a direct call; see sites_first_frame(). */
	bool calls_unnamed;
	bool has_via;
	u64 called;
	const void *checked_callee;
	u32 via_frame;

	u32 frame_count;
	u32 frames[]; /* more than one where functions are inlined */
};

/* Forked processes share these, and so what is known of their sites. */
struct code_mapping {
	u64 start;
	u64 offset;
	struct object *object; /* NULL for anonymous memory */
	struct hash_map sites;
	int frame_pointer_score; /* see sites_keep_frame_pointers() */
	size_t users;
};

/* What is left of a mapping after later ones. */
struct mapped_range {
	u64 start;
	u64 end;
	struct code_mapping *mapping;
};

struct process {
	u32 pid;
	bool complete; /* no mapping has been missed */
	bool ended;
	u64 ended_at;  /* for processes_forget_ended() */
	u64 missed_at; /* when an address was last looked for in vain */
	/* In order, around a gap that stays where the last was added, as the next is often near. */
	struct mapped_range *ranges;
	size_t range_count;
	size_t gap_start;
	size_t gap_size;
	size_t latest_range;
	struct jit_writer jit_writer;
	struct jit_names *jit_names;
	u64 jit_round; /* when they were last updated */
};

#define ENDED_PROCESS_LIMIT 256

struct processes {
	struct hash_map by_pid;
	u32 ended[ENDED_PROCESS_LIMIT];
	size_t ended_count;
	size_t forgotten_count;
};

/* Adds it if it is new. */
struct process *processes_get(struct processes *processes, u32 pid);
void processes_fork(struct processes *processes, u32 parent, u32 child);
void processes_remove(struct processes *processes, u32 pid);

/* It is kept a little longer, as events follow on its way out. */
void processes_end(struct processes *processes, u32 pid);
void processes_forget_ended(struct processes *processes, u64 before);

void processes_free(struct processes *processes);

/* The object stays as long as it has users. */
void process_map(struct process *process, u64 start, u64 end, u64 offset, struct object *object);
void process_unmap(struct process *process, u64 start, u64 end);
struct code_mapping *process_mapping_at(struct process *process, u64 address);
