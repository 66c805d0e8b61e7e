#include "event/mark.h"

enum mark_kind mark_kind_of(const struct event *event)
{
	return event->record->flags % MARK_KIND_COUNT;
}

void mark_read(const struct event *event, struct mark *mark)
{
	memset(mark, 0, offsetof(struct mark, text) + 1);
	mark->kind = mark_kind_of(event);
}
