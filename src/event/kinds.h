/*
 * The kinds of event. Each row names the `struct event_type` that describes it, which a file in
 * event/fields/ defines. Those of the `framing_type` have no fields and no line of their own.
 */
#pragma once

/* clang-format off */
#define EVENT_KINDS(ROW)                                                                           \
	ROW(EVENT_ATTACH,     framing_type)    /* the thread is traced from now on */              \
	ROW(EVENT_DETACH,     framing_type)                                                        \
	ROW(EVENT_VANISH,     framing_type)    /* the thread has ended, and its exit was lost */   \
	ROW(EVENT_EXEC,       framing_type)                                                        \
	ROW(EVENT_STOP,       framing_type)    /* by a `signal` to its process */                  \
	ROW(EVENT_CALL_ENTRY, call_entry_type)                                                     \
	ROW(EVENT_CALL_END,   call_type)       /* follows every entry, however the call ended */   \
	ROW(EVENT_OPERATION,  operation_type)  /* one of io_uring's has ended; it has a `call` */  \
	ROW(EVENT_SIGNAL,     signal_type)                                                         \
	ROW(EVENT_EXIT,       exit_type)                                                           \
	ROW(EVENT_SUPERSEDED, superseded_type) /* another thread's execve took this leader's id */ \
	ROW(EVENT_LOSS,       loss_type)                                                           \
	ROW(EVENT_WARNING,    warning_type)    /* of no thread; see event/warnings.h */            \
	ROW(EVENT_SWITCH_OUT, switch_out_type)                                                     \
	ROW(EVENT_SWITCH_IN,  switch_in_type)                                                      \
	ROW(EVENT_WAKEUP,     wakeup_type)                                                         \
	ROW(EVENT_FAULT,      fault_type)                                                          \
	ROW(EVENT_POINT,      point_type)                                                          \
	ROW(EVENT_MARK,       mark_type)                                                           \
	ROW(EVENT_SPAN,       span_type)       /* one begins or ends; see event/span.h */
/* clang-format on */

#define KIND_OF_ROW(kind, type) kind,

enum event_kind {
	EVENT_KINDS(KIND_OF_ROW)
};
