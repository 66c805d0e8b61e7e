#include "cmd/sources.h"

bool add_stack_source(struct trace_options *options, struct error *error)
{
	return true;
}
