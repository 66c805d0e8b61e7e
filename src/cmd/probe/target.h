/* What the actions of spoor probe share: the binary or the kernel that they look into. */
#pragma once

#include "base/buffer.h"
#include "probe/place.h"
#include "probe/saved.h"
#include "symbol/kernel/running_kernel.h"

struct probe_target {
	const char *program; /* -x, or NULL for the kernel */
	const char *module;
	const char *source_folder;
	struct running_kernel *kernel;
	struct binary *binary; /* once it is open */
};

/* For the kernel, this needs its debug information. */
bool probe_target_open(struct probe_target *target, struct error *error);
void probe_target_close(struct probe_target *target);

/* Takes a bare probe, or one with uprobe: or kprobe: before it, which then sets the target. */
struct spec *probe_target_parse(struct probe_target *target, const char *text, struct error *error);

/* The names of its functions. Some come twice. */
bool probe_target_visit_names(struct probe_target *target,
			      void (*visit)(void *context, const char *name), void *context,
			      struct error *error);

struct probe_adding {
	struct saved_probes *saved; /* NULL for a dry run */
	bool replace;
	bool shows_sites;
	struct buffer report; /* to be printed once the file is written */
	char *last_event;
};

/* -a, -L, -V and -F. */
bool add_probe(struct probe_adding *adding, struct probe_target *target, const char *text,
	       struct error *error);
bool show_lines(struct probe_target *target, const char *where, struct error *error);
bool show_variables(struct probe_target *target, const char *where, bool with_globals,
		    struct error *error);
bool show_functions(struct probe_target *target, const char *glob, struct error *error);

/* "parse+12" */
void print_site_name(const struct site *site);

/* "  @V1", or nothing if the function has only one. */
void print_site_version(const struct site *site);
