/* Attaches kernel probes: as kprobes, which end with their descriptors, or as fentry and fexit. */
#pragma once

#include "capture/points/function_programs.h"
#include "capture/points/point_engine.h"

struct kprobe {
	const char *symbol;
	u64 offset;
	u64 address;		       /* 0 if only the symbol is known */
	struct function_target target; /* its function is 0 for a kprobe */
	u32 site;
	u32 request;	/* the start fails if none of a request's sites can be probed */
	u32 entry_site; /* of a return probe that shows what its entry has kept; or 0 */
	u64 order;	/* of those at one address, the lowest fires first */
};

bool kernel_has_kprobes(void);

struct source *kprobes_new(struct point_engine *engine);

/* Copies it. The requests must come in the order of their numbers. */
void kprobes_add(struct source *source, struct kprobe kprobe);
