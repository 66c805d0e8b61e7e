/* The first released spoor/trace.h has the same guard, and so takes the place of the current. */
#include "mark_header_v1.h"
#include "mark_loads.h"
