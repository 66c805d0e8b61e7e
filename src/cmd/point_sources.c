#include "cmd/sources.h"

bool add_point_sources(struct trace_options *options, struct error *error)
{
	return true;
}
