/* What the actions of spoor probe share: the binary or the kernel that they look into. */
#pragma once

#include "probe/place.h"
#include "probe/values.h"

struct probe_target {
	const char *program; /* -x, or NULL for the kernel */
	const char *module;
	const char *vmlinux;
	const char *source_folder;
	bool with_globals;

	struct binary *binary; /* once it is open */
	struct btf *kernel_types;
	struct btf *module_types;
};

/* An event that a spec stands for. */
struct found_event {
	const struct place *place; /* it has no sites if only the kernel's BTF was used */
	struct value_request request;
};

typedef bool event_visitor(void *context, const struct found_event *event, size_t count,
			   struct error *error);

/* For the kernel, this needs its debug information. */
bool probe_target_open(struct probe_target *target, struct error *error);
void probe_target_close(struct probe_target *target);

/* Takes a bare probe, or one with uprobe: or kprobe: before it, which then sets the target. */
struct spec *probe_target_parse(struct probe_target *target, const char *text, struct error *error);

bool probe_target_resolve(struct probe_target *target, const struct spec *spec,
			  event_visitor *visit, void *context, struct error *error);

/* The names of its functions. Some come twice. */
bool probe_target_visit_names(struct probe_target *target,
			      void (*visit)(void *context, const char *name), void *context,
			      struct error *error);

/* -L, -V and -F. */
bool show_lines(struct probe_target *target, const char *where, struct error *error);
bool show_variables(struct probe_target *target, const char *where, struct error *error);
bool show_functions(struct probe_target *target, const char *glob, struct error *error);

/* "parse+12" */
void print_site_name(const struct site *site);
