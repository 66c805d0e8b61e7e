/* Resolves as many of the user probes as can be before the target runs. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/bpf/features.h"
#include "capture/images/target_threads.h"
#include "capture/points/vector_saver.h"
#include "cmd/sources/point_sources.h"
#include "cmd/sources/probe_finder.h"
#include "probe/usdt/usdt.h"
#include "symbol/elf/dependencies.h"
#include "symbol/elf/library.h"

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
	return spec->kind != SPEC_USDT || usdt_check_arguments(spec, error);
}

/* A path is tried in the target's root first. Sets `*path` if a file is found. */
static struct binary *open_named(const char *name, const struct library_search *search, char **path,
				 struct error *error)
{
	bool is_path = strchr(name, '/');
	struct binary *binary = search->root && *name == '/' && !process_root_length(name)
					? binary_open(name, search->root, error)
					: NULL;

	*path = binary ? format_string("%s", name)
		       : library_find(name, is_path ? NULL : search, error);

	if (*path && !binary)
		binary = binary_open(*path, is_path ? NULL : search->root, error);
	return binary;
}

static bool names_binary(const struct wish *wish, const char *name)
{
	return wish->spec->binary.text && !strcmp(wish->spec->binary.text, name);
}

/* As /proc would show it, although it is not there. The caller frees it. */
static char *path_of_deleted(const char *name)
{
	char *folder = format_string("%.*s/", (int)(strrchr(name, '/') - name), name);
	char *real = realpath(folder, NULL), *here = realpath(".", NULL), *path;

	if (real)
		path = format_string("%s/%s", strcmp(real, "/") ? real : "", basename(name));
	else if (*name == '/' || !here)
		path = format_string("%s", name);
	else
		path = format_string("%s/%s", here, name + (strncmp(name, "./", 2) ? 0 : 2));
	free(folder);
	free(real);
	free(here);
	return path;
}

/*
 * Takes all the wishes for the first one's binary, whose debug information is slow to read. The
 * targets may have a file of a short name, or load one later; or run one that has been deleted.
 */
static bool probe_named_binary(struct probe_finder *finder, struct wish *first,
			       const struct library_search *search, bool has_running_targets,
			       struct error *error)
{
	const char *name = first->spec->binary.text;
	bool is_path = strchr(name, '/');
	char *path = NULL;
	struct binary *binary = open_named(name, search, &path, error);
	bool is_deleted = !path && is_path;
	bool ok = binary || (!path && (!is_path || has_running_targets));

	if (is_deleted) {
		path = path_of_deleted(name);
	} else if (binary && is_process_program(name)) {
		free(path);
		path = format_string("%s", binary_path(binary));
	}
	for (struct wish *wish = first; ok && wish < finder->wishes + finder->wish_count; wish++) {
		if (!names_binary(wish, name))
			continue;
		wish->tried = true;
		wish->path = is_path ? format_string("%s", path) : NULL;
		wish->failed = is_deleted;
		if (is_deleted)
			wish->failure = *error;
		ok = !binary || grant_wish(finder, wish, binary, error);
	}
	binary_close(binary);
	free(path);
	return ok;
}

static pid_t first_in_container(const pid_t *tids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *root = foreign_root_of(tids[i]);
		bool is_contained = root;

		free(root);
		if (is_contained)
			return tids[i];
	}
	return 0;
}

/* The target among whose files names are looked up, or 0. */
static pid_t representative(const struct trace_options *options)
{
	if (options->pid_count)
		return first_in_container(options->pids, options->pid_count) ?: options->pids[0];
	if (!options->capture.cgroup)
		return 0;

	struct thread_list members = cgroup_threads(options->capture.cgroup);
	pid_t tid = first_in_container(members.tids, members.count);

	free(members.tids);
	return tid;
}

static bool probe_named_binaries(struct probe_finder *finder, const struct trace_options *options,
				 const char *program, struct error *error)
{
	pid_t pid = representative(options);
	char *root = pid ? foreign_root_of(pid) : NULL;
	struct library_search search = { root, pid, program };
	bool has_running_targets = options->pid_count || options->capture.scope != SCOPE_THREADS;
	bool ok = true;

	for (struct wish *wish = finder->wishes; ok && wish < finder->wishes + finder->wish_count;
	     wish++) {
		if (wish->spec->binary.text && !wish->tried)
			ok = probe_named_binary(finder, wish, &search, has_running_targets, error);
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

static bool has_only_paths(const struct probe_finder *finder)
{
	for (size_t i = 0; i < finder->wish_count; i++) {
		if (!finder->wishes[i].path)
			return false;
	}
	return true;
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

	if (ok && program && (finder->watches_loaders || !has_only_paths(finder)))
		offer_files(finder, program_files(program));
	if (ok && options->capture.scope == SCOPE_ALL && searches_everywhere(finder))
		offer_files(finder, well_known_files());
	free(program);
	return ok;
}

bool add_user_probes(const struct point_requests *requests, struct error *error)
{
	struct trace_options *options = requests->options;
	struct probe_finder *finder = probe_finder_new(requests->engine);

	finder->searched = options->capture.scope == SCOPE_ALL
				   ? "the running programs"
				   : "the target's program or libraries";
	finder->watches_loaders = !hooks_may_sleep();
	finder->vector_saver = vector_saver_new();
	add_point_source(requests, finder->vector_saver);
	finder->uprobes = uprobes_new(&finder->finder, images_of(&options->capture), options->pids,
				      options->pid_count);
	add_point_source(requests, uprobes_source(finder->uprobes));

	/* A breakpoint is in all of a process, and no hit is to go unseen. */
	options->capture.follow = MAX(options->capture.follow, FOLLOW_THREADS);

	for (size_t i = 0; i < requests->count; i++) {
		if (!add_wish(finder, requests, &requests->all[i], error))
			return false;
	}
	return probe_known_files(finder, options, error);
}
