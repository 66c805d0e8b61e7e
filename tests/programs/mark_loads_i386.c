#include "mark_loads.h"
