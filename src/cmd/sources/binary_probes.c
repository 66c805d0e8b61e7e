#include "cmd/sources/binary_probes.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/points/vector_saver.h"
#include "cmd/messages.h"
#include "probe/usdt/usdt.h"
#include "symbol/code/exits.h"
#include "symbol/code/machine_code.h"

/* Debuggers stop in this empty function, which the loader calls as its list of files changes. */
#define LOADER_HOOK "_dl_debug_state"

/* The key of something that has been done to a file. */
struct done_key {
	u64 file;	   /* its number */
	const void *probe; /* or the finder, for a loader; or NULL, for a return address */
	u64 offset;	   /* of a return address, or of an archive's member */
	u64 site;
};

static struct probed_file *file_of(struct probe_finder *finder, const struct binary *binary)
{
	return uprobes_file(finder->uprobes, binary_descriptor(binary), binary_file_path(binary));
}

static void add_breakpoint(struct probe_finder *finder, struct probed_file *file,
			   const struct breakpoint *breakpoint)
{
	struct uprobe probe = { breakpoint->offset, breakpoint->semaphore, breakpoint->cookie,
				breakpoint->order, breakpoint->is_semaphore_mapped_twice };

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

static bool has_match(struct user_probe *probe, const struct usdt_notes *notes)
{
	const char *provider = probe->spec->group.text;

	for (const struct usdt_note *note = notes->items; note < notes->items + notes->count;
	     note++) {
		if (usdt_matches(probe->spec, note))
			return true;
		if (provider && fnmatch(provider, note->provider, 0)) {
			suggestions_consider(&probe->near_providers, note->provider);
		} else {
			probe->provider_seen = true;
			suggestions_consider(&probe->near_names, note->name);
		}
	}
	return false;
}

bool explain_missing_usdt(struct user_probe *probe, const char *where, struct error *error)
{
	static const char listing[] = "'spoor list sdt -x BINARY' shows those of a binary";
	const struct spec *spec = probe->spec;

	if (spec->group.text && !probe->provider_seen)
		return SPEC_FAIL(error, spec, spec->group,
				 suggestions_hint(&probe->near_providers) ?: listing,
				 "no USDT provider '%s' in %s", spec->group.text, where);
	return SPEC_FAIL(error, spec, spec->name, suggestions_hint(&probe->near_names) ?: listing,
			 "no USDT probe '%s' in %s", spec->name.text, where);
}

static bool resolve(struct probe_finder *finder, struct user_probe *probe, struct binary *binary,
		    struct resolved_probes *probes, struct error *error)
{
	if (probe->path)
		binary_set_alias(binary, probe->spec->binary.text);
	if (probe->spec->kind != SPEC_USDT) {
		uprobes_take_time(finder->uprobes);
		return probe_sites_resolve(probes, binary, &probe->request, error);
	}

	struct usdt_notes notes = usdt_notes_of(binary);
	bool ok = true;

	if (has_match(probe, &notes)) {
		uprobes_take_time(finder->uprobes);
		ok = usdt_resolve(probes, binary, &notes, &probe->request, error);
	} else if (probe->spec->binary.text) {
		ok = explain_missing_usdt(probe, binary_path(binary), error);
	}
	free(notes.items);
	return ok;
}

/* The kernel maps a program's data before the guard hears of it. */
static void warn_of_exposure(const struct binary *member)
{
	struct error ignored;
	struct binary *program =
		binary_open_descriptor(fcntl(binary_descriptor(member), F_DUPFD_CLOEXEC, 0),
				       binary_file_path(member), NULL, &ignored);
	uint64_t address;

	if (program && binary_address_of(program, binary_start(member), &address))
		print_message(
			"%s is among the data of %s, which sees its breakpoints if it reads that code there",
			binary_path(member), binary_path(program));
	binary_close(program);
}

bool probe_binary(struct probe_finder *finder, struct user_probe *probe, struct binary *binary,
		  struct error *error)
{
	struct probed_file *file = file_of(finder, binary);
	struct done_key key = { file->number, probe, binary_start(binary) };
	struct resolved_probes probes = { 0 };

	if (name_table_find(&finder->done, &key, sizeof(key)))
		return true;

	bool ok = resolve(finder, probe, binary, &probes, error);

	for (size_t i = 0; ok && i < probes.warning_count; i++) {
		print_message("%s", probes.warnings[i]);
		point_engine_warn(finder->engine, probes.warnings[i]);
	}
	for (size_t i = 0; ok && i < probes.count; i++)
		ok = install(finder, file, &probes.items[i], error);
	if (ok && probes.count) {
		if (binary_start(binary))
			warn_of_exposure(binary);
		probe->found = true;
		name_table_row(&finder->done, &key, sizeof(key));
	}
	resolved_probes_free(&probes);
	return ok;
}

void watch_loader(struct probe_finder *finder, struct binary *binary)
{
	struct probed_file *file = file_of(finder, binary);
	struct done_key key = { file->number, finder };
	struct breakpoint breakpoint;

	if (name_table_find(&finder->done, &key, sizeof(key)))
		return;
	uprobes_take_time(finder->uprobes);

	const struct symbol *hook = binary_symbol_named(binary, LOADER_HOOK);

	if (!hook || !breakpoint_at(&breakpoint, binary, hook->address, hook->address, false))
		return;
	breakpoint.cookie.kind = UPROBE_LOADER;
	add_breakpoint(finder, file, &breakpoint);
	name_table_row(&finder->done, &key, sizeof(key));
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

bool probe_caller(struct probe_finder *finder, struct binary *binary, u64 offset, u32 site)
{
	struct done_key key = { file_of(finder, binary)->number, NULL, offset, site };
	uint64_t address;

	if (name_table_find(&finder->done, &key, sizeof(key)))
		return true;
	if (!binary_address_of(binary, offset, &address) || !follows_call(binary, address) ||
	    !probe_in_caller(finder, binary, address, UPROBE_RESUMPTION, site))
		return false;
	for (struct instruction jump = { 0 }; next_jump_to(binary, address, &jump);)
		probe_in_caller(finder, binary, jump.address, UPROBE_BYPASS, site);

	name_table_row(&finder->done, &key, sizeof(key));
	return true;
}
