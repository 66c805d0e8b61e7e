#include "event/spans.h"

struct sink *spans_new(const struct span_options *options, struct sink *next, struct error *error)
{
	return next;
}
