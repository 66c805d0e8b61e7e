/* Defines the names of network interfaces and generic netlink families, as they change. */
#pragma once

#include "capture/source.h"

struct source *network_names_new(void);
