/* Probes, filters and USDT operands: parsed, planned for a real binary, run, and printed. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "fuzz.h"
#include "output/json/json_writer.h"
#include "probe/plan/point_simulation.h"
#include "probe/saved.h"
#include "probe/usdt/usdt.h"

static u8 hit_data[POINT_DATA_REACH];

/* The Makefile builds these. */
enum subject {
	KINDS,
	CLASSES,
	VERSIONS,
	USDT_FORMS,
	SUBJECT_COUNT
};

static const char *const subject_names[] = { "kinds", "classes", "versions", "usdt_forms" };

static struct binary *subject(enum subject which)
{
	static struct binary *binaries[SUBJECT_COUNT];
	struct error error;

	binaries[which] = binaries[which] ?: binary_open(subject_names[which], NULL, &error);
	require(binaries[which], error.message);
	return binaries[which];
}

static struct binary *subject_of(const struct spec *spec)
{
	enum subject which = VERSIONS;

	while (which != KINDS && strcmp(spec->binary.text ?: "", subject_names[which]) != 0)
		which--;
	return subject(which);
}

/* Any address but the lowest holds short texts, which are also pointers. */
static bool read_pattern(void *context, void *to, size_t size, u64 address)
{
	for (size_t i = 0; i < size; i++)
		((u8 *)to)[i] = "abc\xc3\xa9\xff\"\0"[(address + i) % 8];
	return address >= 4096;
}

static void run_plan(const struct point_plan *plan)
{
	struct point_simulation machine = { .read = read_pattern };
	struct buffer text = { 0 };
	struct json_writer json;
	struct point_hit hit;

	for (size_t i = 0; i < ARRAY_SIZE(machine.registers); i++)
		machine.registers[i] = 1000 * i * i;
	point_simulate(plan, &machine, hit_data, &hit);
	json_writer_init(&json, &text, false);
	buffer_add_char(&text, '{');
	point_hit_write(&hit, &json.fields.writer);
	field_writer_finish(&json.fields);
	buffer_add_text(&text, "}\n");
	require_json_lines(text.bytes, text.size, NULL);
	json_writer_free(&json);
	buffer_free(&text);
}

/* A recording must be able to hold the point. */
static void require_definable(const struct point *point)
{
	struct buffer batch = { 0 };

	add_point_definition(&batch, 1, point);

	const struct definition_record *record = (const void *)batch.bytes;
	struct point *copy = point_parse(record + 1, record->size);

	REQUIRE(copy && copy->field_count == point->field_count);
	point_free(copy);
	buffer_free(&batch);
}

static void try_request(const struct probe_request *request, const struct usdt_notes *notes)
{
	const struct spec *spec = request->spec;
	struct resolved_probes probes = { 0 };
	struct error error = { "" };
	bool ok = spec->kind != SPEC_USDT
			  ? probe_sites_resolve(&probes, subject_of(spec), request, &error)
			  : usdt_check_arguments(spec, &error) &&
				    usdt_resolve(&probes, subject(USDT_FORMS), notes, request,
						 &error);

	REQUIRE(ok || *error.message);
	for (size_t i = 0; ok && i < probes.count; i++) {
		require_definable(probes.items[i].point);
		for (size_t j = 0; j < probes.items[i].values.plan_count; j++)
			run_plan(&probes.items[i].values.plans[j]);
	}
	resolved_probes_free(&probes);
}

static void try_probe(const char *text, const char *filter, const struct usdt_notes *notes)
{
	struct error error = { "" };
	struct spec *spec = spec_parse(text, &error);

	REQUIRE(spec || *error.message);
	if (spec)
		try_request(&(struct probe_request){ spec, filter }, notes);
	spec_free(spec);
}

static const struct usdt_notes *real_notes(void)
{
	static struct usdt_notes notes;

	if (!notes.count)
		notes = usdt_notes_of(subject(USDT_FORMS));
	REQUIRE(notes.count);
	return &notes;
}

static void read_as_saved_probes(const u8 *bytes, size_t size)
{
	int file = open("probes", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct saved_probes saved;
	struct error error;

	REQUIRE(write(file, bytes, size) == (ssize_t)size && !close(file));
	setenv("SPOOR_PROBES", "probes", false);
	if (saved_probes_open(&saved, false, &error))
		saved_probes_fail_unmatched(&saved, "probe_kinds:x", &error);
	saved_probes_close(&saved);
}

/* An event as -e takes it; or with several lines, a file of saved probes. */
static void run_probe(const u8 *bytes, size_t size)
{
	char *text = text_copy(bytes, size);

	if (memchr(bytes, '\n', size))
		read_as_saved_probes(bytes, size);
	try_probe(text, NULL, real_notes());
	free(text);
}

static void run_filter(const u8 *bytes, size_t size)
{
	static const char *const probes[] = {
		"uprobe:kinds:scalars $params",
		"uprobe:kinds:pointers n=*node e=*endpoint text=bad p=packed w=words[0] $comm",
	};
	char *filter = text_copy(bytes, size);

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		try_probe(probes[i], filter, NULL);
	free(filter);
}

/* A note's operands, in the syntax of each architecture. */
static void run_usdt(const u8 *bytes, size_t size)
{
	struct usdt_note note = real_notes()->items[0];
	char *operands = text_copy(bytes, size);

	note.arguments = operands;
	for (int arm64 = 0; arm64 < 2; arm64++) {
		note.arch = arm64 ? &arch_arm64 : &arch_x86_64;
		try_probe("sdt_forms:*", NULL, &(struct usdt_notes){ &note, 1 });
		try_probe("sdt_forms:* arg1:string x=+8(arg2):s16", NULL,
			  &(struct usdt_notes){ &note, 1 });
	}
	free(operands);
}

const struct target probe_target = { "probe", run_probe };
const struct target filter_target = { "filter", run_filter };
const struct target usdt_target = { "usdt", run_usdt };
