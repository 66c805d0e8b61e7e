/* The times of a file, each with its date. */
#include "syscall/decoders/shared.h"

void decode_file_timeval(struct decoder *d, struct value value)
{
	decode_value(d, value);
	write_date_comment(d, (s64)field_number(value, "tv_sec"), field_number(value, "tv_usec"),
			   6);
}

void decode_file_timespec(struct decoder *d, struct value value)
{
	decode_value(d, value);
	write_date_comment(d, (s64)field_number(value, "tv_sec"), field_number(value, "tv_nsec"),
			   9);
}

/* With UTIME_NOW or UTIME_OMIT in the nanoseconds, the kernel ignores the seconds. */
void decode_utime_timespec(struct decoder *d, struct value value)
{
	const struct type *requests = type_of(d, TYPE_utime_request);
	u64 nanoseconds = field_number(value, "tv_nsec");
	const char *request = enum_name(requests, nanoseconds);

	if (!request)
		return decode_file_timespec(d, value);
	if (d->out->constants == CONSTANTS_NAMED)
		return decode_number(d, requests, nanoseconds);
	decode_value(d, value);
	if (d->out->constants == CONSTANTS_BOTH)
		write_comment(d->out, "%s", request);
}
