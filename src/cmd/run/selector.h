/* Lets the ptrace back end ask the output's filters about a call, without events or a timeline. */
#pragma once

#include "capture/injection.h"
#include "query/call_judge.h"

struct selector {
	struct call_selector calls;
	struct call_judge judge;
	const struct call_decoder *decoder;
};

/* Keeps the pointers. The selector must not move. */
void selector_init(struct selector *selector, const struct call_filter_options *options,
		   const struct call_decoder *decoder);
