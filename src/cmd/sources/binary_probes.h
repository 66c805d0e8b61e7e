/* Puts breakpoints into one binary, each kind once. */
#pragma once

#include "cmd/sources/probe_finder.h"

bool probe_binary(struct probe_finder *finder, struct user_probe *probe, struct binary *binary,
		  struct error *error);

/* Has threads wait in a dynamic loader, whenever its list of files changes. */
void watch_loader(struct probe_finder *finder, struct binary *binary);

/* Probes the return address at this offset, to which a tail call of the site's function returns. */
bool probe_caller(struct probe_finder *finder, struct binary *binary, u64 offset, u32 site);

/* Always fails. `where` completes "no such probe in ". */
bool explain_missing_usdt(struct user_probe *probe, const char *where, struct error *error);
