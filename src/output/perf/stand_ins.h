/*
 * Points that stand for events which spoor records in its own way: the kernel's tracepoints where
 * it has one, with the same fields, and otherwise events of the group "spoor".
 */
#pragma once

#include "event/point.h"

enum stand_in {
	STAND_IN_CALL_ENTRY,
	STAND_IN_CALL_EXIT,
	STAND_IN_SWITCH,
	STAND_IN_WAKING,
	STAND_IN_WAKEUP,
	STAND_IN_FORK,
	STAND_IN_EXEC,
	STAND_IN_EXIT,
	STAND_IN_SIGNAL,
	STAND_IN_MINOR_FAULT,
	STAND_IN_MAJOR_FAULT,
	STAND_IN_SWITCH_IN,
	STAND_IN_OPERATION,
	STAND_IN_MARK,
	STAND_IN_COUNTER,
	STAND_IN_SPAN_BEGIN,
	STAND_IN_SPAN,
	STAND_IN_LOSS,
	STAND_IN_COUNT
};

struct point *stand_in_new(enum stand_in kind);

/* Such as "newfstat" for "fstat". NULL if the kernel has no events for the call. */
const char *kernel_call_name(const char *call);

/* syscalls:sys_enter_NAME or sys_exit_NAME. NULL if the kernel has no such event. */
struct point *call_stand_in_new(const char *call, u32 abi, bool at_exit);

/* What a field is to hold. */
struct field_content {
	u64 number;
	const void *bytes; /* in place of the number */
	size_t size;
	bool unknown;
};

/* Lays out one content for each field as a hit's data. Returns a bit for each unknown field. */
u32 stand_in_fill(const struct point *point, u32 tid, const struct field_content *contents,
		  struct buffer *data);
