/* Turns a user probe or a USDT probe into what is needed to arm it in one binary. */
#pragma once

#include "abi/uprobe.h"
#include "probe/place.h"
#include "probe/values/values.h"

struct breakpoint {
	u64 offset;		    /* in the file */
	u64 semaphore;		    /* likewise, or 0 */
	union uprobe_cookie cookie; /* its site is the index of a plan */
	u64 order;		    /* see site_order() */
	bool is_semaphore_mapped_twice;
};

struct resolved_probe {
	struct point *point;
	struct probe_values values;
	struct breakpoint *breakpoints;
	size_t breakpoint_count;
};

/* Zero it first. There are several for a glob. */
struct resolved_probes {
	struct resolved_probe *items;
	size_t count;
	char **warnings; /* to tell the user first */
	size_t warning_count;
};

struct probe_request {
	const struct spec *spec;
	const char *filter;	   /* or NULL */
	const char *source_folder; /* or NULL */
	u32 string_limit;	   /* 0 for the default */
};

bool probe_sites_resolve(struct resolved_probes *probes, struct binary *binary,
			 const struct probe_request *request, struct error *error);

/* The same for places that are resolved already. An IFUNC's sites become its implementations'. */
bool probe_sites_plan(struct resolved_probes *probes, struct binary *binary,
		      const struct probe_request *request, struct places *places,
		      struct error *error);
void resolved_probes_free(struct resolved_probes *probes);

/* Takes over the text. */
void resolved_probes_warn(struct resolved_probes *probes, char *warning);

/*
 * Makes a breakpoint for `address`, or just after it, whose plan was made for the address `origin`.
 * Returns false if the kernel cannot probe the instruction.
 */
bool breakpoint_at(struct breakpoint *breakpoint, struct binary *binary, u64 address, u64 origin,
		   bool keeps_vectors);
