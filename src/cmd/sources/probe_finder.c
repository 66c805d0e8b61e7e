#include "cmd/sources/probe_finder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/points/vector_saver.h"
#include "cmd/commands.h"
#include "probe/usdt/usdt.h"
#include "symbol/code/exits.h"
#include "symbol/code/machine_code.h"
#include "symbol/elf/library.h"

/* Debuggers stop in this empty function, which the loader calls as its list of files changes. */
#define LOADER_HOOK "_dl_debug_state"

struct deed {
	u64 file;	  /* its number */
	const void *wish; /* or the finder, for a loader; or NULL, for a return address */
	u64 offset;
	u64 site;
};

static struct probe_finder *finder_of(struct uprobe_finder *finder)
{
	return container_of(finder, struct probe_finder, finder);
}

static struct probed_file *file_of(struct probe_finder *finder, const struct binary *binary)
{
	return uprobes_file(finder->uprobes, binary_descriptor(binary), binary_path(binary));
}

static bool is_done(const struct probe_finder *finder, const struct deed *deed)
{
	for (size_t i = 0; i < finder->deed_count; i++) {
		if (!memcmp(&finder->deeds[i], deed, sizeof(*deed)))
			return true;
	}
	return false;
}

static void add_breakpoint(struct probe_finder *finder, struct probed_file *file,
			   const struct breakpoint *breakpoint)
{
	struct uprobe probe = { breakpoint->offset, breakpoint->semaphore, breakpoint->cookie };

	uprobes_add(finder->uprobes, file, &probe);
}

static bool install(struct probe_finder *finder, struct probed_file *file,
		    const struct resolved_probe *probe, struct error *error)
{
	u32 point = point_engine_define(finder->engine, probe->point);

	if (probe->values.needs_vectors)
		vector_saver_want(finder->vector_saver);
	for (size_t i = 0; i < probe->breakpoint_count; i++) {
		struct breakpoint breakpoint = probe->breakpoints[i];
		const struct point_plan *plan = &probe->values.plans[breakpoint.cookie.site];

		breakpoint.cookie.site =
			point_engine_add_site(finder->engine, point, plan->steps, plan->step_count);
		if (!breakpoint.cookie.site)
			return FAIL(error,
				    "no room is left for the probes in %s; name it by its path",
				    file->path);
		add_breakpoint(finder, file, &breakpoint);
	}
	return true;
}

static void warn(const char *text)
{
	struct error safe;

	error_set(&safe, "%s", text);
	report_error(&safe);
}

static bool has_match(struct wish *wish, const struct usdt_notes *notes)
{
	const char *provider = wish->spec->group.text;

	for (const struct usdt_note *note = notes->items; note < notes->items + notes->count;
	     note++) {
		if (usdt_matches(wish->spec, note))
			return true;
		if (provider && fnmatch(provider, note->provider, 0)) {
			suggestions_consider(&wish->near_providers, note->provider);
		} else {
			wish->provider_seen = true;
			suggestions_consider(&wish->near_names, note->name);
		}
	}
	return false;
}

static bool resolve(struct probe_finder *finder, struct wish *wish, struct binary *binary,
		    struct resolved_probes *probes, struct error *error)
{
	if (wish->spec->kind != SPEC_USDT) {
		uprobes_take_time(finder->uprobes);
		return probe_sites_resolve(probes, binary, &wish->request, error);
	}

	struct usdt_notes notes = usdt_notes_of(binary);
	bool ok = true;

	if (has_match(wish, &notes)) {
		uprobes_take_time(finder->uprobes);
		ok = usdt_resolve(probes, binary, &notes, &wish->request, error);
	} else if (wish->spec->binary.text) {
		ok = explain_missing_usdt(wish, binary_path(binary), error);
	}
	free(notes.items);
	return ok;
}

bool grant_wish(struct probe_finder *finder, struct wish *wish, struct binary *binary,
		struct error *error)
{
	struct probed_file *file = file_of(finder, binary);
	struct deed deed = { file->number, wish };
	struct resolved_probes probes = { 0 };

	if (is_done(finder, &deed))
		return true;

	bool ok = resolve(finder, wish, binary, &probes, error);

	for (size_t i = 0; ok && i < probes.warning_count; i++)
		warn(probes.warnings[i]);
	for (size_t i = 0; ok && i < probes.count; i++)
		ok = install(finder, file, &probes.items[i], error);
	if (ok && probes.count) {
		wish->found = true;
		APPEND(finder->deeds, finder->deed_count, deed);
	}
	resolved_probes_free(&probes);
	return ok;
}

/* The name that the user gave may be a link, which a new release has turned to another file. */
static bool leads_to(const char *name, int fd)
{
	struct stat named, opened;

	return !stat(name, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

static bool is_meant(const struct wish *wish, const char *path, int fd)
{
	const char *name = wish->spec->binary.text;

	if (wish->path)
		return !strcmp(wish->path, path) || leads_to(name, fd);
	return !name || library_is_called(path, name);
}

static bool is_loader(const struct probe_finder *finder, const char *path)
{
	return finder->watches_loaders && !fnmatch("ld[-.]*so*", basename(path), 0);
}

static void watch_loader(struct probe_finder *finder, struct binary *binary)
{
	struct probed_file *file = file_of(finder, binary);
	struct deed deed = { file->number, finder };
	struct breakpoint breakpoint;

	if (is_done(finder, &deed))
		return;
	uprobes_take_time(finder->uprobes);

	const struct symbol *hook = binary_symbol_named(binary, LOADER_HOOK);

	if (!hook || !breakpoint_at(&breakpoint, binary, hook->address, hook->address, false))
		return;
	breakpoint.cookie.kind = UPROBE_LOADER;
	add_breakpoint(finder, file, &breakpoint);
	APPEND(finder->deeds, finder->deed_count, deed);
}

/* Once the probe is in one file, or the target runs, it is too late to refuse it. */
static void note_failure(struct probe_finder *finder, struct wish *wish, const char *path)
{
	wish->failed = true;
	if (!finder->running && !wish->found)
		return;

	char *text = format_string("%s gets no probe from '%s':", path, wish->spec->text);

	warn(text);
	report_error(&wish->failure);
	if (finder->running)
		uprobes_note_miss(finder->uprobes, "%s gets no probe from '%s'", path,
				  wish->spec->text);
	free(text);
}

static struct binary *open_mapped(int fd, const char *path, pid_t tid)
{
	char *root = tid ? foreign_root_of(tid) : NULL;
	struct error ignored;
	struct binary *binary =
		binary_open_descriptor(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, root, &ignored);

	free(root);
	return binary;
}

static void offer(struct probe_finder *finder, int fd, const char *path, pid_t tid)
{
	struct wish *end = finder->wishes + finder->wish_count;
	bool wanted = is_loader(finder, path);

	for (struct wish *wish = finder->wishes; wish < end; wish++)
		wanted |= is_meant(wish, path, fd);

	struct binary *binary = wanted ? open_mapped(fd, path, tid) : NULL;

	if (!binary)
		return;
	for (struct wish *wish = finder->wishes; wish < end; wish++) {
		if (is_meant(wish, path, fd) && !grant_wish(finder, wish, binary, &wish->failure))
			note_failure(finder, wish, path);
	}
	if (is_loader(finder, path))
		watch_loader(finder, binary);
	binary_close(binary);
}

void offer_file(struct probe_finder *finder, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	offer(finder, fd, path, 0);
	close(fd);
}

static void file_found(struct uprobe_finder *base, const struct image *image, int fd)
{
	struct probe_finder *finder = finder_of(base);

	if (fd >= 0)
		return offer(finder, fd, image->path, image->tid);
	for (struct wish *wish = finder->wishes; wish < finder->wishes + finder->wish_count;
	     wish++) {
		if (wish->spec->binary.text && is_meant(wish, image->path, fd))
			uprobes_note_miss(
				finder->uprobes,
				"process %d ran a %s that was gone before spoor could open it",
				image->pid, image->path);
	}
}

static bool probe_in_caller(struct probe_finder *finder, struct binary *binary, u64 address,
			    enum uprobe_kind kind, u32 site)
{
	struct breakpoint breakpoint;

	if (!breakpoint_at(&breakpoint, binary, address, address, true))
		return false;
	breakpoint.cookie.kind = kind;
	breakpoint.cookie.site = site;
	add_breakpoint(finder, file_of(finder, binary), &breakpoint);
	return true;
}

static bool probe_caller(struct probe_finder *finder, struct binary *binary, u64 offset, u32 site)
{
	struct deed deed = { file_of(finder, binary)->number, NULL, offset, site };
	uint64_t address;

	if (is_done(finder, &deed))
		return true;
	if (!binary_address_of(binary, offset, &address) || !follows_call(binary, address) ||
	    !probe_in_caller(finder, binary, address, UPROBE_RESUMPTION, site))
		return false;
	for (struct full_instruction jump = { 0 }; next_jump_to(binary, address, &jump);)
		probe_in_caller(finder, binary, jump.address, UPROBE_BYPASS, site);

	APPEND(finder->deeds, finder->deed_count, deed);
	return true;
}

static bool caller_seen(struct uprobe_finder *finder, const struct image *image, int fd, u64 offset,
			u32 site)
{
	struct binary *binary = open_mapped(fd, image->path, image->tid);
	bool probed = binary && probe_caller(finder_of(finder), binary, offset, site);

	binary_close(binary);
	return probed;
}

static bool ready(struct uprobe_finder *base, struct error *error)
{
	struct probe_finder *finder = finder_of(base);
	struct wish *end = finder->wishes + finder->wish_count;

	for (struct wish *wish = finder->wishes; wish < end; wish++) {
		if (!wish->found && !wish_may_come_true(wish))
			return explain_unmet_wish(wish, finder->searched, error);
	}
	for (struct wish *wish = finder->wishes; wish < end; wish++) {
		if (wish->found)
			continue;

		char *text = format_string("waiting for the target to load a file with '%s'",
					   wish->spec->text);

		warn(text);
		free(text);
	}
	finder->running = true;
	return true;
}

static bool check(struct uprobe_finder *base, struct error *error)
{
	struct probe_finder *finder = finder_of(base);

	for (struct wish *wish = finder->wishes; wish < finder->wishes + finder->wish_count;
	     wish++) {
		if (!wish->found)
			return wish->failed ? FAIL(error, "'%s' was never armed", wish->spec->text)
					    : explain_unmet_wish(wish, finder->searched, error);
	}
	return true;
}

static void free_finder(struct uprobe_finder *base)
{
	struct probe_finder *finder = finder_of(base);

	for (size_t i = 0; i < finder->wish_count; i++) {
		spec_free(finder->wishes[i].spec);
		free(finder->wishes[i].path);
	}
	free(finder->wishes);
	free(finder->deeds);
	free(finder);
}

struct probe_finder *probe_finder_new(struct point_engine *engine)
{
	struct probe_finder *finder = allocate(1, sizeof(*finder));

	finder->finder =
		(struct uprobe_finder){ file_found, ready, caller_seen, warn, check, free_finder };
	finder->engine = engine;
	return finder;
}
