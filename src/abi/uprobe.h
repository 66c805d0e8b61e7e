/* What the programs behind user probes are told about a site. */
#pragma once

#include "abi/integers.h"

enum uprobe_kind {
	UPROBE_HIT,
	UPROBE_LOOP_HEAD, /* a hit, unless its UPROBE_BACK_JUMP was just taken */
	UPROBE_BACK_JUMP, /* or another function's jump to this one's returns, which then are not
			     its own */
	UPROBE_RETURN,
	UPROBE_TAIL_CALL,
	UPROBE_RESUMPTION, /* where a function that made a tail call returns to */
	UPROBE_BYPASS,	   /* a jump to there, which is no return; it may follow a longjmp */
	UPROBE_LOADER,	   /* the dynamic loader has mapped libraries, and has not run them yet */
	UPROBE_SILENT,
	UPROBE_FORWARD, /* another version's call or jump to this entry, which then is no hit */
	UPROBE_OTHER_VERSION_CALL, /* another version's call, whose return is not this one's own */
};

#define UPROBE_ALWAYS 16
#define UPROBE_BY_REGISTER 17 /* a back jump by arm64's cbz or tbz, which `distance` holds */

union uprobe_cookie {
	struct {
		u32 site : 22; /* for record_probe() */
		u32 kind : 4;
		u32 condition : 5; /* of a jump: its own four bits, or one of the above */
		u32 has_jumps : 1; /* a return or a loop head may have one noted */
		s32 distance;	   /* from the address that the site's plan was made for */
	};
	u64 bits;
};
