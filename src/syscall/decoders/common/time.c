/* Dates and durations. */
#include <stdio.h>
#include <time.h>

#include "syscall/decoders/shared.h"

static u64 power_of_ten(int digits)
{
	return digits ? 10 * power_of_ten(digits - 1) : 1;
}

void write_seconds_comment(struct decoder *d, const char *sign, u64 amount, int digits)
{
	u64 second = power_of_ten(digits);

	if (amount && d->out->constants != CONSTANTS_RAW)
		write_comment(d->out, "%s%llu.%0*llu s", sign, amount / second, digits,
			      amount % second);
}

void write_date_comment(struct decoder *d, s64 seconds, u64 fraction, int digits)
{
	char date[48], zone[16], decimals[24] = "";
	time_t when = seconds;
	struct tm parts;

	if ((!seconds && !fraction) || fraction >= power_of_ten(digits) ||
	    !localtime_r(&when, &parts))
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
