#pragma once

#include "event/event.h"

/* As -e names it, such as "sched:sched_switch" or "cpu-clock". */
const char *point_name_of(const struct event *event);
