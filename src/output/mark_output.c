#include "output/mark_output.h"

void add_mark_text(struct text_writer *text, const struct event *event)
{
}

const char *mark_kind(const struct event *event)
{
	return NULL;
}

void add_mark_json(struct json_writer *json, const struct event *event)
{
}
