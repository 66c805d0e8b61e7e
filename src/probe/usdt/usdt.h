/* USDT probes: from a binary's notes to points and plans. */
#pragma once

#include "probe/sites.h"
#include "symbol/elf/usdt_notes.h"

/* The provider and the name may be globs. */
bool usdt_matches(const struct spec *spec, const struct usdt_note *note);

/* Adds those that match, which may be none. */
bool usdt_resolve(struct resolved_probes *probes, struct binary *binary,
		  const struct usdt_notes *notes, const struct probe_request *request,
		  struct error *error);

/* Checks what can be checked of the arguments without a binary. */
bool usdt_check_arguments(const struct spec *spec, struct error *error);
