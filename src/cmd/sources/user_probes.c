/* Resolves as many of the user probes as can be before the target runs. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/scoped.h"
#include "base/text.h"
#include "capture/bpf/features.h"
#include "capture/points/vector_saver.h"
#include "capture/targets.h"
#include "cmd/sources/binary_probes.h"
#include "cmd/sources/point_sources.h"
#include "cmd/sources/probe_finder.h"
#include "probe/usdt/usdt.h"
#include "symbol/elf/dependencies.h"
#include "symbol/elf/library.h"

static bool add_user_probe(struct probe_finder *finder, const struct point_requests *requests,
			   const struct point_request *request, struct error *error)
{
	struct spec *spec = spec_parse(request->text, error);

	if (!spec)
		return false;

	struct user_probe probe = {
		.spec = spec,
		.request = { spec, request->filter, requests->events->source_folder,
			     requests->events->string_limit },
		.near_names.typed = spec->name.text,
		.near_providers.typed = spec->group.text,
	};

	APPEND(finder->probes, finder->probe_count, probe);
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

	*path = binary ? copy_string(name) : library_find(name, is_path ? NULL : search, error);

	if (*path && !binary)
		binary = binary_open(*path, is_path ? NULL : search->root, error);
	return binary;
}

static bool names_binary(const struct user_probe *probe, const char *name)
{
	return probe->spec->binary.text && !strcmp(probe->spec->binary.text, name);
}

/* As /proc would show it, although it is not there. The caller frees it. */
static char *path_of_deleted(const char *name)
{
	SCOPED_MEMORY char *folder = format_string("%.*s/", (int)(strrchr(name, '/') - name), name);
	SCOPED_MEMORY char *real = realpath(folder, NULL);
	SCOPED_MEMORY char *here = realpath(".", NULL);

	if (real)
		return format_string("%s/%s", strcmp(real, "/") ? real : "", basename(name));
	if (*name == '/' || !here)
		return copy_string(name);
	return format_string("%s/%s", here, after_prefix(name, "./") ?: name);
}

/*
 * Takes all the probes for the first one's binary, whose debug information is slow to read. The
 * targets may have a file of a short name, or load one later; or run one that has been deleted.
 */
static bool probe_named_binary(struct probe_finder *finder, struct user_probe *first,
			       const struct library_search *search, bool has_running_targets,
			       struct error *error)
{
	const char *name = first->spec->binary.text;
	bool is_path = strchr(name, '/');
	SCOPED_MEMORY char *path = NULL;
	struct binary *binary = open_named(name, search, &path, error);
	bool is_deleted = !path && is_path;
	bool ok = binary || (!path && (!is_path || has_running_targets));

	if (is_deleted) {
		path = path_of_deleted(name);
	} else if (binary && is_process_program(name)) {
		free(path);
		path = copy_string(binary_path(binary));
	}
	for (struct user_probe *probe = first; ok && probe < finder->probes + finder->probe_count;
	     probe++) {
		if (!names_binary(probe, name))
			continue;
		probe->tried = true;
		probe->path = is_path ? copy_string(path) : NULL;
		probe->failed = is_deleted;
		if (is_deleted)
			probe->failure = *error;
		ok = !binary || probe_binary(finder, probe, binary, error);
	}
	binary_close(binary);
	return ok;
}

static pid_t first_in_container(const pid_t *tids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		SCOPED_MEMORY char *root = foreign_root_of(tids[i]);

		if (root)
			return tids[i];
	}
	return 0;
}

/* The target among whose files names are looked up, or 0. */
static pid_t representative(const struct target_options *target, const char *cgroup)
{
	if (target->pid_count)
		return first_in_container(target->pids, target->pid_count) ?: target->pids[0];
	if (!cgroup)
		return 0;

	struct thread_list members = cgroup_threads(cgroup);
	pid_t tid = first_in_container(members.tids, members.count);

	free(members.tids);
	return tid;
}

static bool probe_named_binaries(struct probe_finder *finder, const struct point_requests *requests,
				 const char *program, struct error *error)
{
	pid_t pid = representative(requests->target, requests->capture->cgroup);
	SCOPED_MEMORY char *root = pid ? foreign_root_of(pid) : NULL;
	struct library_search search = { root, pid, program };
	bool has_running_targets =
		requests->target->pid_count || requests->capture->scope != SCOPE_THREADS;
	bool ok = true;

	for (struct user_probe *probe = finder->probes;
	     ok && probe < finder->probes + finder->probe_count; probe++) {
		if (probe->spec->binary.text && !probe->tried)
			ok = probe_named_binary(finder, probe, &search, has_running_targets, error);
	}
	return ok;
}

static void offer_files(struct probe_finder *finder, struct path_list files)
{
	for (size_t i = 0; i < files.count; i++)
		offer_file(finder, files.paths[i]);
	path_list_free(&files);
}

static bool probe_known_files(struct probe_finder *finder, const struct point_requests *requests,
			      struct error *error)
{
	char **argv = requests->target->command.argv;
	SCOPED_MEMORY char *program = argv ? command_find(argv[0], error) : NULL;
	bool has_only_paths = true, searches_everywhere = false;

	if ((argv && !program) || !probe_named_binaries(finder, requests, program, error))
		return false;
	for (size_t i = 0; i < finder->probe_count; i++) {
		has_only_paths &= finder->probes[i].path != NULL;
		searches_everywhere |= !finder->probes[i].spec->binary.text;
	}
	if (program && (finder->watches_loaders || !has_only_paths))
		offer_files(finder, program_files(program));
	if (requests->capture->scope == SCOPE_ALL && searches_everywhere)
		offer_files(finder, well_known_files());
	return true;
}

bool add_user_probes(const struct point_requests *requests, struct error *error)
{
	struct probe_finder *finder = probe_finder_new(requests->engine);

	finder->searched = requests->capture->scope == SCOPE_ALL
				   ? "the running programs"
				   : "the target's program or libraries";
	finder->watches_loaders = !hooks_may_sleep();
	finder->vector_saver = vector_saver_new();
	add_source(requests->capture, finder->vector_saver);
	finder->uprobes = uprobes_new(&finder->finder, images_of(requests->capture),
				      requests->target->pids, requests->target->pid_count);
	add_source(requests->capture, uprobes_source(finder->uprobes));

	/* A breakpoint is in all of a process, and no hit is to go unseen. */
	requests->capture->follow = MAX(requests->capture->follow, FOLLOW_THREADS);

	for (size_t i = 0; i < requests->count; i++) {
		if (!add_user_probe(finder, requests, &requests->all[i], error))
			return false;
	}
	if (!probe_known_files(finder, requests, error))
		return false;
	for (size_t i = 0; i < finder->probe_count; i++) {
		const struct user_probe *probe = &finder->probes[i];

		if (!probe->found && probe->spec->is_return && probe->spec->argument_count)
			point_engine_expect_kept_calls(requests->engine);
	}
	return true;
}
