/* Chooses among recorded events by thread, CPU, time and name. */
#pragma once

#include "event/event.h"
#include "output/number_set.h"

struct event_filter_options {
	struct number_set pids;
};
