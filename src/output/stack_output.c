#include "output/stack_output.h"

void add_stack_text(struct buffer *buffer, const struct event *event)
{
}

void add_stack_json(struct buffer *buffer, const struct event *event)
{
}
