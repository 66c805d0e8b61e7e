#include "file/input.h"

struct input *perf_data_open(const struct input_file *file, struct error *error)
{
	error_set(error,
		  "%s is a recording of perf, which this version cannot read; use perf script",
		  file->name);
	return NULL;
}
