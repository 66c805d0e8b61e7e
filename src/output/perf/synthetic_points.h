/*
 * Points that stand for events which spoor records in its own way: the kernel's tracepoints where
 * it has one, with the same fields, and otherwise events of the group "spoor".
 */
#pragma once

#include "event/point.h"

enum synthetic_kind {
	SYNTHETIC_CALL_ENTRY,
	SYNTHETIC_CALL_EXIT,
	SYNTHETIC_SWITCH,
	SYNTHETIC_WAKING,
	SYNTHETIC_WAKEUP,
	SYNTHETIC_FORK,
	SYNTHETIC_EXEC,
	SYNTHETIC_EXIT,
	SYNTHETIC_SIGNAL,
	SYNTHETIC_MINOR_FAULT,
	SYNTHETIC_MAJOR_FAULT,
	SYNTHETIC_SWITCH_IN,
	SYNTHETIC_OPERATION,
	SYNTHETIC_MARK,
	SYNTHETIC_COUNTER,
	SYNTHETIC_SPAN_BEGIN,
	SYNTHETIC_SPAN,
	SYNTHETIC_LOSS,
	SYNTHETIC_COUNT
};

struct point *synthetic_point_new(enum synthetic_kind kind);

/* Such as "newfstat" for "fstat". NULL if the kernel has no events for the call. */
const char *kernel_call_name(const char *call);

/* syscalls:sys_enter_NAME or sys_exit_NAME. NULL if the kernel has no such event. */
struct point *call_synthetic_point_new(const char *call, u32 abi, bool at_exit);

/* What a field is to hold. */
struct field_content {
	u64 number;
	const void *bytes; /* in place of the number */
	size_t size;
	bool unknown;
};

/* Lays out one content for each field as a hit's data. Returns a bit for each unknown field. */
u32 synthetic_fill(const struct point *point, u32 tid, const struct field_content *contents,
		   struct buffer *data);
