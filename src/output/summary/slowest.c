#include "output/summary/slowest.h"

#include <stdlib.h>

#include "base/memory.h"
#include "output/text/event_text.h"

static void release(struct slow_event *event)
{
	free(event->name);
	free(event->text);
	time_use_free(&event->use);
}

struct slow_event *slowest_add(struct slowest *slowest, size_t limit, const struct event *event,
			       u64 duration)
{
	if (slowest->count == limit)
		release(&slowest->events[--slowest->count]);
	else
		slowest->events =
			reallocate(slowest->events, slowest->count + 1, sizeof(*slowest->events));

	struct slow_event *slow = &slowest->events[slowest->count++];

	for (; slow > slowest->events && slow[-1].duration < duration; slow--)
		*slow = slow[-1];
	*slow = (struct slow_event){ event->time - duration,
				     duration,
				     event->thread->pid,
				     event->thread->tid,
				     .kind = event_category(event),
				     .name = format_string("%s", event_title(event)) };
	memcpy(slow->comm, event->thread->comm, COMM_SIZE);
	return slow;
}

void slowest_free(struct slowest *slowest)
{
	for (size_t i = 0; i < slowest->count; i++)
		release(&slowest->events[i]);
	free(slowest->events);
}
