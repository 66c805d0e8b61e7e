#include "capture/ptrace/channel.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/scoped.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/progress.h"
#include "capture/records.h"

#define PAUSE_STEP_US 500

u64 channel_begin(struct channel *channel)
{
	__atomic_store_n(&channel->ring.busy, true, __ATOMIC_SEQ_CST);
	return clock_now();
}

static void end(struct channel *channel, u64 head)
{
	__atomic_store_n(&channel->ring.head, head, __ATOMIC_RELEASE);
	__atomic_store_n(&channel->ring.busy, false, __ATOMIC_RELEASE);
}

void channel_ring_doorbell(struct channel *channel)
{
	eventfd_write(channel->doorbell, 1);
}

static u64 fill_up_to(const struct channel *channel, u64 head)
{
	return head - __atomic_load_n(&channel->ring.tail, __ATOMIC_ACQUIRE);
}

/* Returns why no thread may wait, or 0. */
static u32 pause_refusal(struct channel *channel)
{
	struct proc_status spoor;
	u64 now = clock_now();

	if (channel->must_detach)
		return CAUSE_DETACHING;
	if (proc_status(channel->spoor, &spoor) && spoor.stopped)
		return CAUSE_STOPPED;
	return stall_cause(&channel->pacing, now,
			   !reader_is_silent(&channel->pacing, now) ||
				   thread_is_queued(channel->reader) ||
				   thread_is_queued(channel->spoor));
}

/* For at most `duration`, and only while spoor makes progress. The ring must not be busy. */
static void await_fill(struct channel *channel, u64 wanted, u64 duration)
{
	u64 start = clock_now(), waited = 0;
	u32 refusal = 0;

	channel->pacing.is_crowded = true;
	channel_ring_doorbell(channel);
	while (channel->waits_for_room && fill_up_to(channel, channel->ring.head) > wanted &&
	       waited < duration && !(refusal = pause_refusal(channel))) {
		usleep(PAUSE_STEP_US);
		waited = clock_now() - start;
	}
	note_crowding_cause(&channel->pacing, refusal);
	channel->pacing.time_paused += waited;
}

static void add_to_overflow(struct channel *channel, const struct record *record)
{
	if (!overflow_add(&channel->overflow, record) || channel->loss_is_explained)
		return;
	channel->loss_is_explained = true;
	channel->pacing.is_crowded = true;
	note_loss_cause(&channel->pacing, pause_refusal(channel), channel->waits_for_room);
}

static void put_overflow_first(struct channel *channel, struct buffer *records)
{
	SCOPED_BUFFER struct buffer earlier = { 0 };

	overflow_copy(&channel->overflow, ((struct record *)records->bytes)->time, &earlier);
	overflow_clear(&channel->overflow);
	channel->loss_is_explained = false;
	put_first(records, &earlier);
}

/* The reader cannot advance while the ring is busy, so what is sent after a wait is later. */
void channel_send(struct channel *channel, struct buffer *records)
{
	struct overflow *overflow = &channel->overflow;
	u64 head = channel->ring.head, resumed = 0;
	u32 size = channel->ring_size;

	if (!overflow_is_empty(overflow) && records->size && fill_up_to(channel, head) < size / 2)
		put_overflow_first(channel, records);
	for (size_t done = 0; done < records->size;) {
		struct record *record = (struct record *)(records->bytes + done);

		done += record->size;
		if (overflow_absorbs(overflow, record))
			continue;
		if (overflow_is_empty(overflow) &&
		    fill_up_to(channel, head) + record->size > size) {
			end(channel, head);
			await_fill(channel, size - record->size, UINT64_MAX);
			resumed = channel_begin(channel);
		}
		if (!overflow_is_empty(overflow) ||
		    fill_up_to(channel, head) + record->size > size) {
			add_to_overflow(channel, record);
			continue;
		}
		record->time = resumed ?: record->time;
		memcpy(channel->ring.data + (head & (size - 1)), record, record->size);
		head += record->size;
	}

	u64 pause = head == channel->ring.head ? 0 : pause_for(fill_up_to(channel, head), size);

	end(channel, head);
	records->size = 0;
	if (pause)
		await_fill(channel, size / 2, pause);
}
