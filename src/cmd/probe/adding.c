/* spoor probe -a and -n: resolves a probe as -e would, and saves it or shows its sites. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "cmd/probe/saved_events.h"
#include "cmd/probe/target.h"
#include "probe/kernel_probe.h"
#include "probe/sites.h"
#include "probe/syntax/spec_words.h"

static void add_quoted(struct buffer *out, const char *text, const char *special)
{
	for (; *text; text++) {
		if (strchr(special, *text))
			buffer_add_char(out, '\\');
		buffer_add_char(out, *text);
	}
}

/* Links and short names are kept, so that the probe follows them to a new version. */
static void add_binary_name(struct buffer *out, const struct spec *spec,
			    const struct binary *binary)
{
	const char *name = spec->binary.text;
	SCOPED_MEMORY char *real = realpath(name, NULL);
	SCOPED_MEMORY char *typed = format_string("%.*s.", (int)(basename(name) - name), name);
	SCOPED_MEMORY char *folder =
		real && !strcmp(real, binary_path(binary)) ? realpath(typed, NULL) : NULL;
	SCOPED_MEMORY char *path =
		format_string("%s%s%s", folder ?: "", folder && folder[1] ? "/" : "",
			      folder ? basename(name) : name);

	add_quoted(out, binary_start(binary) ? binary_path(binary) : path, "\\:\"'");
}

/* The event as -e would take it from any folder. `function`, unless NULL, replaces a glob. */
static char *saved_text(const struct spec *spec, const struct binary *binary,
			const struct point *point, const char *function)
{
	const char *rest = spec->text + spec->place.column;
	char module[MODULE_NAME_SIZE];
	struct buffer out = { 0 };

	buffer_printf(&out, "%c%sprobe:", spec->kind == SPEC_USER ? 'u' : 'k',
		      spec->is_return && !strchr(spec->place.text, '%') ? "ret" : "");
	module_name(module, spec->binary.text);
	if (spec->kind == SPEC_USER)
		add_binary_name(&out, spec, binary);
	else
		buffer_add_text(&out, module);
	buffer_printf(&out, "%s%s=", spec->binary.text ? ":" : "", point->full_name);
	if (function) {
		add_quoted(&out, function, " @;%+");
		rest += spec->function.length;
		if (spec->file.text && spec->file.column == spec->function.column)
			buffer_printf(&out, "%s%s", spec->is_default_version ? "@@" : "@",
				      spec->file.text);
	}
	for (; rest[skip_spaces(rest, 0)]; rest++)
		buffer_add_char(&out, (char)(strchr("\r\n", *rest) ? ' ' : *rest));
	buffer_add_char(&out, '\0');
	return out.bytes;
}

/* Each of the events that a glob makes is saved for its own function. */
static bool is_saved_by_function(const struct spec *spec, size_t event_count)
{
	const char *name = spec->function.text;

	return name && !spec->name.text && !strchr(name, '(') &&
	       (event_count > 1 || strpbrk(name, "*?"));
}

/* Frees the text. */
static bool save(struct probe_adding *adding, const struct point *point, char *text,
		 struct error *error)
{
	struct saved_probes *saved = adding->saved;
	bool repeated = adding->last_event && !strcmp(adding->last_event, point->full_name);
	bool ok = !saved || saved_probes_add(saved, text, adding->replace, error);

	for (size_t i = 0; ok && saved && !repeated && i < saved->count; i++) {
		if (strcmp(saved->lines[i].text, text) != 0)
			continue;
		buffer_add_text(&adding->report, "Saved ");
		describe_saved_probe(&adding->report, &saved->lines[i]);
		free(adding->last_event);
		adding->last_event = copy_string(point->full_name);
	}
	free(text);
	return ok;
}

static void print_heading(const struct point *point, size_t count, const char *where)
{
	printf("%s has %zu site%s in %s\n", point->full_name, count, count > 1 ? "s" : "", where);
}

static void print_fields(const struct point *point)
{
	for (size_t i = 0; i < point->field_count; i++)
		printf("  %s: %s\n", point->fields[i].name, point->fields[i].type->name);
}

static void print_user_sites(const struct point *point, const struct place *place,
			     const struct binary *binary)
{
	print_heading(point, place->site_count, binary_path(binary));
	for (const struct site *site = place->sites; site < place->sites + place->site_count;
	     site++) {
		printf("  %#" PRIx64 "  ", site->address);
		print_site_name(site);
		if (site->file)
			printf("  %s:%d", site->file, site->line);
		print_site_version(site);
		puts(site->inlined ? "  (inlined)" : "");
	}
	print_fields(point);
	if (place->doubts.size)
		fwrite(place->doubts.bytes, 1, place->doubts.size, stdout);
}

static bool add_user_probe(struct probe_adding *adding, struct probe_target *target,
			   const struct spec *spec, struct error *error)
{
	struct probe_request request = { spec, .source_folder = target->source_folder };
	struct resolved_probes probes = { 0 };
	struct places places = { 0 };
	bool ok = probe_target_open(target, error) &&
		  places_resolve(&places, target->binary, spec, target->source_folder, error) &&
		  probe_sites_plan(&probes, target->binary, &request, &places, error);

	for (size_t i = 0; ok && i < probes.warning_count; i++)
		fprintf(stderr, "spoor: %s\n", probes.warnings[i]);
	for (size_t i = 0, next = 0; ok && i < places.count; i++) {
		const struct place *place = &places.items[i];
		const struct point *point = next < probes.count ? probes.items[next].point : NULL;

		if (!point || strcmp(point->name, place->name) != 0)
			continue;
		next++;
		if (adding->shows_sites)
			print_user_sites(point, place, target->binary);
		ok = save(adding, point,
			  saved_text(spec, target->binary, point,
				     is_saved_by_function(spec, places.count) ? place->function
									      : NULL),
			  error);
	}
	resolved_probes_free(&probes);
	places_free(&places);
	return ok;
}

static void print_kernel_sites(const struct kernel_probe *probe)
{
	size_t count = probe->values.plan_count;

	print_heading(probe->point, count,
		      *probe->sites->module ? probe->sites->module : "the kernel");
	for (size_t i = 0; i < count; i++)
		printf("  %s+%" PRIu64 "\n", probe->sites[i].symbol,
		       (uint64_t)probe->sites[i].offset);
	print_fields(probe->point);
}

static bool add_kernel_probe(struct probe_adding *adding, const struct probe_target *target,
			     const struct spec *spec, struct error *error)
{
	struct kernel_request request = { target->kernel, spec,
					  .source_folder = target->source_folder,
					  .only_checks = true };
	struct kernel_probes probes = { 0 };
	bool ok = kernel_probes_resolve(&probes, &request, error);
	SCOPED_MEMORY char *suffix = place_name(spec, "");

	for (size_t at = 0; ok && at < probes.warnings.size;
	     at += strlen(probes.warnings.bytes + at) + 1)
		fprintf(stderr, "spoor: %s\n", probes.warnings.bytes + at);
	for (size_t i = 0; ok && i < probes.count; i++) {
		const struct point *point = probes.items[i].point;
		SCOPED_MEMORY char *function =
			is_saved_by_function(spec, probes.count)
				? strndup(point->name, strlen(point->name) - strlen(suffix))
				: NULL;

		if (adding->shows_sites)
			print_kernel_sites(&probes.items[i]);
		ok = save(adding, point, saved_text(spec, NULL, point, function), error);
	}
	kernel_probes_free(&probes);
	return ok;
}

bool add_probe(struct probe_adding *adding, struct probe_target *target, const char *text,
	       struct error *error)
{
	const char *start = text + skip_spaces(text, 0);

	if (*start == '%' || starts_with(start, "usdt:") ||
	    (starts_with(start, "sdt_") && start[skip_name(start, 0)] == ':'))
		return FAIL(
			error,
			"a USDT probe needs no saving: use -e sdt_PROVIDER:NAME; 'spoor list sdt -x BINARY' shows them");

	struct spec *spec = probe_target_parse(target, text, error);
	bool ok = spec && (spec->kind == SPEC_USER ? add_user_probe(adding, target, spec, error)
						   : add_kernel_probe(adding, target, spec, error));

	spec_free(spec);
	return ok;
}
