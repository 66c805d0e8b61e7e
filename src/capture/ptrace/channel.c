#include "capture/ptrace/channel.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "capture/clock.h"

u64 channel_begin(struct channel *channel)
{
	__atomic_store_n(&channel->ring.busy, true, __ATOMIC_SEQ_CST);
	return clock_now();
}

static void end(struct channel *channel)
{
	__atomic_store_n(&channel->ring.busy, false, __ATOMIC_RELEASE);
}

void channel_ring_doorbell(struct channel *channel)
{
	eventfd_write(channel->doorbell, 1);
}

static bool has_room(const struct channel *channel, size_t size)
{
	return channel->ring.head + size - __atomic_load_n(&channel->ring.tail, __ATOMIC_ACQUIRE) <=
	       channel->ring_size;
}

/* The reader cannot advance while the ring is busy, so what is sent after the wait is later. */
static u64 await_room(struct channel *channel, size_t size)
{
	end(channel);
	while (!has_room(channel, size) && !channel->is_dismissed) {
		channel_ring_doorbell(channel);
		usleep(1000);
	}
	return channel_begin(channel);
}

void channel_send(struct channel *channel, struct buffer *records)
{
	struct ring *ring = &channel->ring;
	u64 head = ring->head, resumed = 0;

	for (size_t done = 0; done < records->size;) {
		struct record *record = (struct record *)(records->bytes + done);

		if (!has_room(channel, head - ring->head + record->size)) {
			__atomic_store_n(&ring->head, head, __ATOMIC_RELEASE);
			resumed = await_room(channel, record->size);
			if (!has_room(channel, record->size))
				break;
		}
		record->time = resumed ?: record->time;
		memcpy(ring->data + (head & (channel->ring_size - 1)), record, record->size);
		head += record->size;
		done += record->size;
	}
	__atomic_store_n(&ring->head, head, __ATOMIC_RELEASE);
	end(channel);
	records->size = 0;
}
