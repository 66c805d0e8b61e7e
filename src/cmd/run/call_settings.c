#include "cmd/run/call_settings.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/size_units.h"

/* Calls are numbered ABI * SLOTS_PER_ABI + slot, which leaves room for more slots. */
#define SLOTS_PER_ABI 10000

/* As ranges: FIRST-LAST,... */
static void add_set(struct buffer *text, const char *key, const struct call_set *set)
{
	buffer_printf(text, " %s=", key);
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		const bool *has = set->has[abi];

		for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
			if (has[slot] && (!slot || !has[slot - 1]))
				buffer_printf(text, "%u-", abi * SLOTS_PER_ABI + slot);
			if (has[slot] && (slot == CALL_SLOTS - 1 || !has[slot + 1]))
				buffer_printf(text, "%u,", abi * SLOTS_PER_ABI + slot);
		}
	}
}

char *call_settings_of(const struct catalog_options *options)
{
	struct buffer text = { 0 };

	buffer_printf(&text, " string_limit=%u capture_limit=%u", options->string_limit,
		      options->capture_limit);
	add_set(&text, "traced", &options->traced);
	add_set(&text, "abbreviated", &options->abbreviated);
	add_set(&text, "followed", &options->followed);
	add_set(&text, "raw", &options->raw);
	return (char *)buffer_text(&text);
}

static void read_number(const char *text, const char *key, u32 *number, u32 most)
{
	const char *found = strstr(text, key);

	if (found)
		*number = MIN(strtoul(found + strlen(key), NULL, 10), most);
}

static void read_set(const char *text, const char *key, struct call_set *set)
{
	const char *found = strstr(text, key);

	if (!found)
		return;
	call_set_fill(set, false);
	for (char *next = (char *)found + strlen(key); *next > ' '; next += *next == ',') {
		unsigned long first = strtoul(next, &next, 10), abi = first / SLOTS_PER_ABI;

		if (*next != '-')
			return;

		unsigned long last = strtoul(next + 1, &next, 10) % SLOTS_PER_ABI;

		for (u32 slot = first % SLOTS_PER_ABI;
		     abi < ABI_COUNT && slot <= last && slot < CALL_SLOTS; slot++)
			set->has[abi][slot] = true;
	}
}

void apply_call_settings(struct catalog_options *options, const char *text)
{
	read_number(text, " string_limit=", &options->string_limit, INT_MAX / 2);
	read_number(text, " capture_limit=", &options->capture_limit, 16 * MB);
	read_set(text, " traced=", &options->traced);
	read_set(text, " abbreviated=", &options->abbreviated);
	read_set(text, " followed=", &options->followed);
	read_set(text, " raw=", &options->raw);
}
