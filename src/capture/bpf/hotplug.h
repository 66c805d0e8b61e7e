/* Tells the sources of each CPU that comes online while they run. */
#pragma once

#include "capture/bpf/kernel.h"
#include "capture/bpf/responder.h"

/* Asks for the hook if any source cares. */
void hotplug_configure(struct kernel *kernel);

/* Once the sources are armed. It starts no responder if none cares. */
bool hotplug_start(struct kernel *kernel, struct responder **responder, struct error *error);
