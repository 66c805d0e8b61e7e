/* The system calls as one run wants them: the plans that capture them, and their decoder. */
#pragma once

#include "event/event.h"
#include "syscall/call_set.h"
#include "syscall/description.h"

struct catalog_options {
	struct call_set traced;
	struct call_set abbreviated;
	struct call_set followed; /* pointers to structs are followed */
	struct call_set raw;
	u32 string_limit;
	u32 capture_limit; /* 0 until it is chosen */
	u32 details;	   /* enum detail_kind */
	bool on_arm64;	   /* where the events happened */
	bool paths;
	bool pids;	 /* are named or translated */
	bool namespaces; /* new ones are shown */
	bool whole_data;
	bool marks;	      /* calls that are marks are captured as such, selected or not */
	bool notes_all_calls; /* each thread's last call is wanted, even if that is not traced */
	bool only_counts;
	bool inputs_searched;  /* so no array among them may be cut */
	bool arguments_unused; /* nothing will be decoded, so nothing is captured */
};

/* A limit that holds what the other options ask for, as far as rings of the usual size can. */
u32 capture_limit_for(const struct catalog_options *options);

/* Adds the numbers that have no name: as in strace, no list of calls leaves those out. */
void add_unknown_calls(struct call_set *set);

struct catalog;

struct catalog *catalog_new(const struct catalog_options *options);
void catalog_free(struct catalog *catalog);

const struct fetch_program *catalog_program(const struct catalog *catalog);
const struct call_decoder *catalog_decoder(const struct catalog *catalog);
