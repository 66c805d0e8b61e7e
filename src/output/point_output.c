#include "output/point_output.h"

void add_point_text(struct text_writer *text, const struct event *event)
{
}

const char *point_kind(const struct event *event)
{
	return NULL;
}

void add_point_json(struct json_writer *json, const struct event *event)
{
}
