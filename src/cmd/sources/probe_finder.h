/* Gives each file that the targets run the user probes that are meant for it. */
#pragma once

#include "base/name_table.h"
#include "capture/points/point_engine.h"
#include "capture/uprobes/uprobes.h"
#include "probe/sites.h"

/* One -e. */
struct user_probe {
	struct spec *spec;
	struct probe_request request;
	char *path; /* if the binary was named by one */
	bool tried;
	bool found;

	/* Why not. */
	bool failed;
	struct error failure;
	struct suggestions near_names;
	struct suggestions near_providers;
	bool provider_seen;
};

struct probe_finder {
	struct uprobe_finder finder;
	struct uprobes *uprobes;
	struct point_engine *engine;
	struct source *vector_saver;
	struct user_probe *probes;
	size_t probe_count;
	bool watches_loaders; /* as threads cannot wait where they map a file */
	const char *searched; /* completes "no such probe in " */
	bool running;

	/* Each thing is done once to a file, by whatever path it is reached. */
	struct name_table done;
};

/* It owns the probes that are added to it. */
struct probe_finder *probe_finder_new(struct point_engine *engine);

/* Probes a file with whatever is meant for it. Failures are kept in the probes. */
void offer_file(struct probe_finder *finder, const char *path);
