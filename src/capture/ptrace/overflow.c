#include "capture/ptrace/overflow.h"

#include "abi/mark.h"
#include "capture/process/proc.h"
#include "capture/records.h"

bool overflow_absorbs(struct overflow *overflow, const struct record *record)
{
	struct hash_map *calls = &overflow->lost_calls;

	if (!calls->count || (record->kind != RECORD_CALL_ENTRY &&
			      record->kind != RECORD_CALL_EXIT && record->kind != RECORD_EXEC))
		return false;

	u32 tid = record->kind == RECORD_EXEC ? ((const struct exec_record *)record)->old_tid
					      : record->tid;

	if (!hash_map_remove(calls, tid))
		return false;
	if (record->kind == RECORD_EXEC)
		hash_map_put(calls, record->tid, overflow);
	return record->kind == RECORD_CALL_EXIT;
}

static void *keep(struct overflow *overflow, const struct record *record)
{
	u8 *place = overflow->records + overflow->size;

	if (record->size > OVERFLOW_SIZE - overflow->size)
		return NULL;
	memcpy(place, record, record->size);
	overflow->size += record->size;
	return place;
}

static struct loss_record *start_loss(struct overflow *overflow, const struct record *record)
{
	struct loss_record loss = { .task.head = { sizeof(loss), RECORD_LOSS, 0, UNKNOWN_CPU,
						   .pid = record->pid, record->tid } };
	struct proc_status status;

	if (record->kind != RECORD_CALL_EXIT)
		memcpy(loss.task.comm, ((const struct task_record *)record)->comm, COMM_SIZE);
	else if (proc_status((pid_t)record->tid, &status))
		memcpy(loss.task.comm, status.comm, COMM_SIZE);
	return keep(overflow, &loss.task.head);
}

static void count_loss(struct overflow *overflow, const struct record *record, u64 events,
		       u64 results)
{
	struct loss_record *loss =
		hash_map_find(&overflow->losses, record->tid) ?: start_loss(overflow, record);

	if (!loss) {
		overflow->unplaced_events += events;
		overflow->unplaced_results += results;
		return;
	}
	loss->events += events;
	loss->results += results;
	if (record->kind == RECORD_EXIT) {
		loss->task.head.flags = LOSS_THREAD_GONE;
		hash_map_remove(&overflow->losses, record->tid);
	} else {
		hash_map_put(&overflow->losses, record->tid, loss);
	}
}

bool overflow_add(struct overflow *overflow, const struct record *record)
{
	switch (record->kind) {
	case RECORD_CALL_ENTRY:
		hash_map_put(&overflow->lost_calls, record->tid, overflow);
		count_loss(overflow, record, 1, 0);
		return true;
	case RECORD_CALL_EXIT:
		count_loss(overflow, record, 0, 1);
		return true;
	case RECORD_SIGNAL:
		count_loss(overflow, record, 1, 0);
		return true;
	case RECORD_MARKING_CALL:
		count_loss(overflow, record,
			   ((const struct entry_record *)record)->number != ORIGIN_MARKER_CLOSED,
			   0);
		return true;
	case RECORD_LOSS:
		count_loss(overflow, record, ((const struct loss_record *)record)->events, 0);
		return true;
	default:
		break;
	}
	if (keep(overflow, record)) {
		/* The thread's further losses come after it. */
		hash_map_remove(&overflow->losses, record->tid);
		return false;
	}
	if (record->kind == RECORD_EXIT)
		count_loss(overflow, record, 1, 0);
	return true;
}

void overflow_copy(const struct overflow *overflow, u64 time, struct buffer *records)
{
	struct loss_record unplaced = { { { sizeof(unplaced), RECORD_LOSS, .cpu = UNKNOWN_CPU } },
					overflow->unplaced_events,
					overflow->unplaced_results };
	size_t start = records->size;

	buffer_add(records, overflow->records, overflow->size);
	if (unplaced.events || unplaced.results)
		buffer_add(records, &unplaced, sizeof(unplaced));
	set_record_times(records, start, time);
}

void overflow_clear(struct overflow *overflow)
{
	overflow->size = overflow->unplaced_events = overflow->unplaced_results = 0;
	hash_map_free(&overflow->losses);
}
