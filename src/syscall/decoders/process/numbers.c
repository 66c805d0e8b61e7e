/* Limits, times and results that have a friendlier spelling than their number. */
#include <stdio.h>
#include <time.h>

#include "syscall/decoders/shared.h"

/* USER_HZ is 100, and part of the ABI. */
#define TICK_DIGITS 2

void decode_rlimit(struct decoder *d, struct value value)
{
	u64 limit = value_number(value);
	const char *name = NULL;
	char product[32];

	if (limit == extend(UINT64_MAX, value.size, false)) {
		name = value.size == sizeof(u64) ? "RLIM64_INFINITY" : "RLIM_INFINITY";
	} else if (limit > 1024 && limit % 1024 == 0 && d->out->for_people) {
		snprintf(product, sizeof(product), "%llu*1024", limit / 1024);
		name = product;
	}
	write_constant(d->out, (struct constant){ limit, NUMBER_UNSIGNED, name });
}

void decode_clock_ticks(struct decoder *d, struct value value)
{
	write_number(d->out, value_number(value), NUMBER_UNSIGNED);
	write_seconds_comment(d, "", value_number(value), TICK_DIGITS);
}

void decode_date(struct decoder *d, struct value value)
{
	time_t when = (time_t)value_number(value);
	struct tm parts;
	char date[64];

	if (when && localtime_r(&when, &parts) && strftime(date, sizeof(date), "%FT%T%z", &parts))
		write_word(d->out, date);
}
