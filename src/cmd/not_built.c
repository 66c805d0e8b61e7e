/* Refuses what this build lacks. */
#include "cmd/listing.h"
#include "cmd/point_sources.h"
#include "cmd/saved_events.h"

#define WEAK __attribute__((weak))

WEAK bool add_user_probes(const struct point_requests *requests, struct error *error)
{
	return FAIL(error, "this build has no user probes");
}

WEAK bool list_sdt(const struct listing *listing, struct error *error)
{
	return FAIL(error, "this build has no USDT probes");
}

WEAK bool list_saved_probes(const char *glob, struct error *error)
{
	return FAIL(error, "this build has no saved probes");
}

WEAK bool expand_saved_probes(struct event_options *events, struct error *error)
{
	return true;
}
