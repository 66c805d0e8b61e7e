/* What is known of each address in a mapped file. It is worked out once. */
#pragma once

#include "stack/frames.h"

enum site_kind {
	SITE_INTERRUPTED,
	SITE_RETURN, /* that of the instruction after a call */
	SITE_AFTER_SYSTEM_CALL,
};

/* NULL outside files. */
struct code_site *sites_find(struct frames *frames, struct code_mapping *mapping, u64 ip,
			     enum site_kind kind);

/* The same, but generated code gets an empty one. */
struct code_site *sites_ensure(struct code_mapping *mapping, u64 ip, enum site_kind kind);

/*
 * Reads the instructions if the tables do not give the rule. A chain of frame pointers also needs
 * the rule's `has_frame_record`, which takes a second search.
 */
void sites_complete_rule(struct code_mapping *mapping, struct code_site *site, enum site_kind kind,
			 bool for_chain);

/* Whether the file is large, and nearly all calls read so far had frame pointers, as in Chromium.
 */
bool sites_keep_frame_pointers(const struct code_mapping *mapping);

/*
 * The first of a return address's frames, when `callee` comes before it. If that is not in the
 * function that was called, as after a tail call, the frame names that function.
 */
u32 sites_first_frame(struct frames *frames, const struct code_mapping *mapping,
		      struct code_site *site, u64 ip, const struct code_site *callee);
