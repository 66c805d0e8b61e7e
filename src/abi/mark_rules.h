/*
 * Which calls are marks or requests of spoor/trace.h, compiled both as BPF and as plain C. All are
 * judged as they return. Writes are not looked at until a file for marks is open.
 *
 * The includer defines:
 *   marking_call                       a struct with args, result and number
 *   MARK_STATE                         its struct mark_state
 *   marker_behind(call, descriptor)    an enum mark_origin, or 0 for any other file
 *   read_memory(call, to, size, address)   of the thread; false if that fails
 *   latest_marker_descriptor(call)     the process's place in MARK_STATE.marker_descriptors
 *   send_request(call, what)           to the reader; false if there is no room
 *   answer(call)                       to the thread; false if that fails
 *   lose_request(call)
 *   reader_is_stopped()
 */
#pragma once

#include "abi/fetch.h"
#include "abi/mark.h"
#include "abi/mark_buffer.h"

#define MARK_INLINE static inline __attribute__((always_inline))
#define OPTION_SET_NAME 15
#define OPEN_FOR_WRITING 3

MARK_INLINE bool may_mark(const struct call_plans *plans)
{
	return plans->mark_role && (plans->mark_role < ROLE_WRITE || MARK_STATE.watches_writes);
}

/* Of a prctl's first two arguments. */
MARK_INLINE bool is_request(const u64 *args, enum spoor_request what)
{
	return (u32)args[0] == SPOOR_MAGIC && args[1] == (SPOOR_LAYOUT_VERSION << 8 | what);
}

/* These calls stand for marks, and are not shown: they come only if spoor falls behind. */
MARK_INLINE bool is_hidden_call(const struct call_plans *plans, const u64 *args)
{
	return plans->mark_role == ROLE_PRCTL &&
	       (is_request(args, SPOOR_PUT) || is_request(args, SPOOR_WAKE));
}

MARK_INLINE bool is_granted(u64 version, u64 what)
{
	if (what == SPOOR_ASK_DESCRIPTOR)
		return MARK_STATE.needs_descriptor;
	if (what == SPOOR_JOIN || (what == SPOOR_ASK && version > 1))
		return true;
	return what <= SPOOR_OPEN && !MARK_STATE.refuses;
}

MARK_INLINE void take_request(marking_call *call)
{
	u64 version = call->args[1] >> 8;
	bool is_known = version && version <= SPOOR_LAYOUT_VERSION;
	u64 what = is_known ? call->args[1] & 0xff : REQUEST_OTHER_VERSION;

	if (what == SPOOR_JOIN)
		MARK_STATE.watches_names = true;
	if (is_request(call->args, SPOOR_OPEN) && reader_is_stopped())
		what = REQUEST_OPEN_LATER;

	bool failed = (what >= SPOOR_OPEN && !send_request(call, what)) ||
		      (is_granted(version, what) && !answer(call));

	/* A thread that knows of spoor does without the buffer. */
	if (failed && (version != SPOOR_LAYOUT_VERSION || what == SPOOR_ASK))
		lose_request(call);
}

MARK_INLINE bool describe_mark(marking_call *call, u32 origin, u64 vector_length, u64 size)
{
	u32 descriptor = call->args[0];

	call->number = origin;
	call->args[MARKING_ADDRESS] = call->args[1];
	call->args[MARKING_VECTOR_LENGTH] = vector_length;
	call->args[MARKING_SIZE] =
		origin >= ORIGIN_ENTRY || size < MARKING_SIZE_LIMIT ? size : MARKING_SIZE_LIMIT;
	call->args[MARKING_DESCRIPTOR] = descriptor;
	call->args[MARKING_FILE_INODE] = 0;
	MARK_STATE.has_calls = true;
	return true;
}

MARK_INLINE bool prctl_marks(marking_call *call)
{
	u32 option = call->args[0];

	if (is_request(call->args, SPOOR_PUT)) {
		call->args[1] = call->args[2];
		return call->args[3] <= SPOOR_ENTRY_LIMIT &&
		       describe_mark(call, ORIGIN_ENTRY, 0, call->args[3]);
	}
	if (option == SPOOR_MAGIC)
		take_request(call);
	else if (option == OPTION_SET_NAME && MARK_STATE.watches_names)
		send_request(call, REQUEST_RENAME);
	else if (option == OPTION_MARK && call->args[1] >= LOWEST_ADDRESS &&
		 result_is_error(call->result))
		return describe_mark(call, ORIGIN_PRCTL, 0, call->args[2]);
	return false;
}

MARK_INLINE bool path_marks(marking_call *call, u64 path)
{
	char start[MARK_PATH_PREFIX_SIZE];

	if (!result_is_error(call->result) || !read_memory(call, start, sizeof(start), path))
		return false;
	for (u32 i = 0; i < sizeof(start); i++) {
		if (start[i] != MARK_PATH_PREFIX[i])
			return false;
	}
	call->args[1] = path + sizeof(start);
	return describe_mark(call, ORIGIN_PATH, 0, MARKING_SIZE_LIMIT);
}

/* The kernel refuses trace_marker while its own tracing is off, and cuts long writes. */
MARK_INLINE bool write_marks(marking_call *call, bool is_vector)
{
	u32 origin = marker_behind(call, call->args[0]);
	u64 size = origin == ORIGIN_TRACE_MARKER && !is_vector ? call->args[2] : (u64)call->result;

	if (!origin || (s64)size <= 0)
		return false;
	if (origin == ORIGIN_MARKER) {
		MARK_STATE.marker_written = true;
		*latest_marker_descriptor(call) = call->args[0] + 1;
	}
	return describe_mark(call, origin, is_vector ? call->args[2] : 0, size);
}

/* This ends a line that has no newline. */
MARK_INLINE bool close_marks(marking_call *call, u32 descriptor)
{
	u32 *latest = latest_marker_descriptor(call);

	if (call->result < 0 || *latest != descriptor + 1)
		return false;
	*latest = 0;
	call->args[0] = descriptor;
	return describe_mark(call, ORIGIN_MARKER_CLOSED, 0, 0);
}

MARK_INLINE void watch_opened(const marking_call *call, u32 role)
{
	u64 flags = role == ROLE_OPEN ? call->args[1] : call->args[2];

	if (!MARK_STATE.watches_writes && call->result >= 0 &&
	    (role == ROLE_OPEN_ANY || flags & OPEN_FOR_WRITING) &&
	    marker_behind(call, call->result))
		MARK_STATE.watches_writes = true;
}

/* Returns true if the call, which has returned, has become a RECORD_MARKING_CALL. */
MARK_INLINE bool turn_into_mark(marking_call *call, u32 role)
{
	if (role == ROLE_PRCTL)
		return prctl_marks(call);
	if (role <= ROLE_LOOK_UP_AT)
		return path_marks(call, role == ROLE_LOOK_UP ? call->args[0] : call->args[1]);
	if (role >= ROLE_CLOSE)
		return close_marks(call, role == ROLE_CLOSE ? call->args[0] : call->args[1]);
	/* These bytes pass through no memory of the program's, so they count as a lost mark. */
	if (role >= ROLE_SEND) {
		call->args[0] = role == ROLE_SEND ? call->args[0] : call->args[2];
		call->args[1] = 0;
		call->args[2] = call->result;
	}
	if (role >= ROLE_WRITE)
		return write_marks(call, role == ROLE_WRITE_VECTOR);
	watch_opened(call, role);
	return false;
}
