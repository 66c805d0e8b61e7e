#include "event/point.h"

const char *point_name_of(const struct event *event)
{
	return "unknown";
}
