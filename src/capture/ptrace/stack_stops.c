#include "capture/ptrace/stack_stops.h"

#include "capture/process/stack_copy.h"
#include "capture/records.h"

void stack_stops_watch(const struct stack_settings *settings, const struct stop *stop,
		       struct buffer *records)
{
	const struct record *head = &stop->task->head;
	struct thread_registers registers;

	if (stop->record < 0 || (head->kind != RECORD_CALL_ENTRY && head->kind != RECORD_SIGNAL) ||
	    !read_thread_registers((pid_t)head->tid, &registers))
		return;
	add_stack_copy(settings, (pid_t)head->tid, &registers, records);
	end_record(records, stop->record);
}
