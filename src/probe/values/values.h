/* Turns a probe's arguments into the fields of its point, and a plan for each of its sites. */
#pragma once

#include "probe/plan/point_plan.h"
#include "probe/syntax/spec.h"
#include "symbol/places/site.h"

struct btf;

/* Where and how one probe fires. It has sites in a binary, or a function in BTF, or both. */
struct value_request {
	const struct spec *spec;
	const char *filter;    /* or NULL */
	uint32_t string_limit; /* 0 for the plan's default */

	/* At a return, POINT_SITE is still the function's first instruction. */
	struct binary *binary;
	const struct site *sites;
	size_t site_count;

	/* Without sites, there is one plan, for the entry or the return of this BTF_KIND_FUNC. */
	const struct btf *btf; /* the kernel's or a module's, or NULL */
	uint32_t function;     /* 0 if BTF lacks it: registers and $argN still work */

	/*
	 * For fentry and fexit. The program puts the first six words of its context where the
	 * calling convention has them, and the result in POINT_RAX. No other register is known.
	 */
	bool arguments_only;

	/* Finds a kernel variable's address at run time, or returns 0. May be NULL. */
	uint64_t (*kernel_symbol)(void *context, const char *name);
	void *context;
};

struct probe_values {
	struct point_plan *plans; /* finished; one for each site */
	size_t plan_count;
	/* If not 0, one more follows for each site's entry. It has no steps if nothing is kept. */
	size_t entry_plan_count;
	bool needs_vectors; /* see bpf/vector_registers.h */
	char *warning;	    /* for the user, or NULL */
};

/* Adds the fields to `point`. Nothing in the result refers to the request. */
bool values_compile(struct probe_values *values, struct point *point,
		    const struct value_request *request, struct error *error);
void values_free(struct probe_values *values);

struct listed_variable {
	char *name;
	char *type;	   /* as in C: "const char *" */
	char *declaration; /* "char tag[8]" */
	bool is_parameter;
	bool is_global;
	bool available; /* at least a part of it can be read here */
};

struct variable_list {
	struct listed_variable *items;
	size_t count;
	bool is_described; /* else the debug information says nothing of its variables */
};

/* Those at one of the request's sites, parameters first. The request needs no spec. */
struct variable_list values_list(const struct value_request *request, size_t site,
				 bool with_globals);
void variable_list_free(struct variable_list *list);
