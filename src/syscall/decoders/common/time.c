/* Dates. */
#include "syscall/decoders/common/time.h"

#include <stdio.h>
#include <time.h>

void write_date_comment(struct decoder *d, s64 seconds, u64 fraction, int digits)
{
	char date[48], zone[16], decimals[24] = "";
	time_t when = seconds;
	u64 one_second = 1;
	struct tm parts;

	for (int i = 0; i < digits; i++)
		one_second *= 10;
	if ((!seconds && !fraction) || fraction >= one_second || !localtime_r(&when, &parts))
		return;
	strftime(date, sizeof(date), "%FT%T", &parts);
	strftime(zone, sizeof(zone), "%z", &parts);
	if (fraction)
		snprintf(decimals, sizeof(decimals), ".%0*llu", digits, fraction);
	write_comment(d->out, "%s%s%s", date, decimals, zone);
}

/* The parameter, if there is one, is the nanoseconds. */
void decode_time(struct decoder *d, struct value value)
{
	u64 nanoseconds = d->parameters[0];

	decode_value(d, value);
	write_date_comment(d, (s64)value_number(value), nanoseconds, 9);
}
