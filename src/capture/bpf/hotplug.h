/* Tells the sources of each CPU that comes online while they run. */
#pragma once

#include "capture/bpf/kernel.h"

struct btf;
struct hotplug;

/* Asks for the hook if any source cares. */
void hotplug_configure(struct bpf_object *object, const struct btf *types,
		       struct settings *settings, const struct capture_options *options);

/* Once the sources are armed. It leaves `hotplug` NULL if none cares. */
bool hotplug_start(struct hotplug **hotplug, struct kernel *kernel,
		   const struct capture_options *options, struct error *error);

/* Before they are stopped. It takes NULL. */
void hotplug_stop(struct hotplug *hotplug);
