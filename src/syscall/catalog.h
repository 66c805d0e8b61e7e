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
	u32 capture_limit;
	u32 details;   /* enum detail_kind */
	bool on_arm64; /* where the events happened */
	bool paths;
	bool whole_data;
	bool marks;	       /* calls that are marks are captured as such, selected or not */
	bool inputs_searched;  /* so no array among them may be cut */
	bool arguments_unused; /* nothing will be decoded, so nothing is captured */
};

struct catalog;

struct catalog *catalog_new(const struct catalog_options *options);
void catalog_free(struct catalog *catalog);

const struct fetch_program *catalog_program(const struct catalog *catalog);
const struct call_decoder *catalog_decoder(const struct catalog *catalog);
