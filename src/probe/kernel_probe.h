/* A kernel probe's text, resolved: from kallsyms and BTF where that will do, else from DWARF. */
#pragma once

#include "probe/values/values.h"
#include "symbol/kernel/running_kernel.h"

struct kernel_site {
	char *symbol;
	u64 offset;
	u64 address; /* at run time; 0 if that is hidden */
	char module[MODULE_NAME_SIZE];
	u32 function; /* if it is planned for fentry or fexit, its id in the BTF; else 0 */
	u64 order;    /* see site_order() */
};

/* It has a plan for each site. */
struct kernel_probe {
	struct point *point;
	struct kernel_site *sites;
	struct probe_values values;
};

struct kernel_probes {
	struct kernel_probe *items;
	size_t count;
	struct buffer warnings; /* each ends in a NUL */
};

struct kernel_request {
	struct running_kernel *kernel;
	const struct spec *spec;
	const char *filter;	   /* or NULL */
	const char *source_folder; /* or NULL */
	u32 string_limit;

	/* Says whether a function is to be probed with fentry or fexit. May be NULL. */
	bool (*takes_program)(const struct kernel_request *request, const char *module,
			      u32 function, size_t place_count);
	bool lacks_kprobes;
	bool only_checks; /* so a vmlinux need not be the running one */
};

/* Appends to `probes`, which the caller frees also after a failure. */
bool kernel_probes_resolve(struct kernel_probes *probes, const struct kernel_request *request,
			   struct error *error);
void kernel_probes_free(struct kernel_probes *probes);
