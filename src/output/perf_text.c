#include "output/perf_text.h"

#include "output/json.h"

struct sink *perf_text_new(const struct trace_info *info, struct stream *stream)
{
	return json_new(stream, false);
}
