/* Resolves as many of the user probes as can be before the target runs. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/vector_saver.h"
#include "cmd/point_sources.h"
#include "cmd/probe_finder.h"
#include "probe/usdt.h"
#include "symbol/dependencies.h"
#include "symbol/library.h"

static bool add_wish(struct probe_finder *finder, const struct point_requests *requests,
		     const struct point_request *request, struct error *error)
{
	const struct trace_options *options = requests->options;
	struct spec *spec = spec_parse(request->text, error);

	if (!spec)
		return false;

	struct wish wish = {
		.spec = spec,
		.request = { spec, request->filter, options->events.source_folder,
			     options->string_limit_given ? options->catalog.string_limit : 0 },
		.near_names.typed = spec->name.text,
		.near_providers.typed = spec->group.text,
	};

	APPEND(finder->wishes, finder->wish_count, wish);
	finder->watches_loaders |=
		finder->can_wait && (!spec->binary.text || !strchr(spec->binary.text, '/'));
	return spec->kind != SPEC_USDT || usdt_check_arguments(spec, error);
}

/* In the target's root, if that is another and has the file. */
static struct binary *open_by_path(struct wish *wish, const char *root, struct error *error)
{
	const char *name = wish->spec->binary.text;
	struct binary *binary = root && *name == '/' ? binary_open(name, root, error) : NULL;

	if (binary) {
		wish->path = format_string("%s", name);
		return binary;
	}
	wish->path = library_find(name, NULL, error);
	return wish->path ? binary_open(wish->path, NULL, error) : NULL;
}

static bool probe_named_binary(struct probe_finder *finder, struct wish *wish,
			       const struct library_search *search, struct error *error)
{
	const char *name = wish->spec->binary.text;
	struct binary *binary;

	if (strchr(name, '/')) {
		binary = open_by_path(wish, search->root, error);
	} else {
		char *path = library_find(name, search, error);

		/* The targets may have it, or load it later. */
		if (!path)
			return true;
		binary = binary_open(path, search->root, error);
		free(path);
	}

	bool ok = binary && grant_wish(finder, wish, binary, error);

	binary_close(binary);
	return ok;
}

static bool probe_named_binaries(struct probe_finder *finder, const struct trace_options *options,
				 const char *program, struct error *error)
{
	pid_t pid = options->pid_count ? options->pids[0] : 0;
	char *root = pid ? foreign_root_of(pid) : NULL;
	struct library_search search = { root, pid, program };
	bool ok = true;

	for (size_t i = 0; ok && i < finder->wish_count; i++) {
		if (finder->wishes[i].spec->binary.text)
			ok = probe_named_binary(finder, &finder->wishes[i], &search, error);
	}
	free(root);
	return ok;
}

static void offer_files(struct probe_finder *finder, struct path_list files)
{
	for (size_t i = 0; i < files.count; i++)
		offer_file(finder, files.paths[i]);
	path_list_free(&files);
}

static bool searches_everywhere(const struct probe_finder *finder)
{
	for (size_t i = 0; i < finder->wish_count; i++) {
		if (!finder->wishes[i].spec->binary.text)
			return true;
	}
	return false;
}

static bool probe_known_files(struct probe_finder *finder, const struct trace_options *options,
			      struct error *error)
{
	char *program = NULL;

	if (options->command.argv && !(program = command_find(options->command.argv[0], error)))
		return false;

	bool ok = probe_named_binaries(finder, options, program, error);

	if (ok && program && (finder->watches_loaders || searches_everywhere(finder)))
		offer_files(finder, program_files(program));
	if (ok && !finder->can_wait && searches_everywhere(finder))
		offer_files(finder, well_known_files());
	free(program);
	return ok;
}

bool add_user_probes(const struct point_requests *requests, struct error *error)
{
	struct trace_options *options = requests->options;
	struct probe_finder *finder = probe_finder_new(requests->engine);

	finder->uprobes = uprobes_new(&finder->finder, options->pids, options->pid_count);
	finder->can_wait = options->capture.scope != SCOPE_ALL;
	finder->vector_saver = vector_saver_new();
	add_point_source(requests, finder->vector_saver);
	add_point_source(requests, uprobes_source(finder->uprobes));

	/* A breakpoint is in all of a process, and no hit is to go unseen. */
	options->capture.follow = MAX(options->capture.follow, FOLLOW_THREADS);

	for (size_t i = 0; i < requests->count; i++) {
		if (!add_wish(finder, requests, &requests->all[i], error))
			return false;
	}
	return probe_known_files(finder, options, error);
}
