/* Turns events into what a timeline draws: items with a start and an end, on a thread's track. */
#pragma once

#include "event/event.h"

/* page/data.js has these numbers too. */
enum item_kind {
	ITEM_STATE,
	ITEM_CALL,
	ITEM_FAULT,
	ITEM_SPAN,
	ITEM_OPERATION,
	ITEM_INSTANT,
	ITEM_COUNTER,
	ITEM_WAKEUP, /* from the waker's doing until the thread runs */
};

enum nesting {
	NESTS_WITH_CALLS,
	NESTS_WITH_SPANS, /* it begins or ends within a call */
	NESTS_NOWHERE,
};

struct track {
	u32 index; /* from 0 */
	u32 pid;
	u32 tid; /* 0 for the losses of unknown threads */
	char comm[COMM_SIZE + 1];
	u32 uses; /* the viewer's own notes */
};

struct item {
	enum item_kind kind;
	struct track *track;
	u64 start;
	u64 end;
	const char *name;	   /* any bytes */
	const struct event *event; /* the one that ends it */
	enum nesting nesting;
	enum run_state state;
	const struct mark *mark; /* of a counter or a message */
	const struct track *waker;
};

/* Items come in the order of their ends. A zeroed struct with its first three members is ready. */
struct tracks {
	bool has_scheduling;
	void (*put)(struct tracks *tracks, const struct item *item);

	/* Called for each track by tracks_finish(), when its name is final. */
	void (*name)(struct tracks *tracks, const struct track *track);

	struct thread_track **all;
	size_t count;
	struct hash_map by_serial;
	struct hash_map by_tid;
};

void tracks_take(struct tracks *tracks, const struct event *event);
void tracks_finish(struct tracks *tracks);
