/* A system call's entry and exit records, into the decoders. The entry's CPU picks the style. */
#include <sys/param.h>

#include "../unit/random_call.h"
#include "base/memory.h"
#include "event/records.h"
#include "event/timeline.h"
#include "fuzz.h"
#include "output/json/json.h"
#include "output/text/strace_text.h"
#include "syscall/catalog.h"

enum style_bits {
	STYLE_VERBOSE = 1,
	STYLE_NAMES = 2,
	STYLE_CONSTANTS_SHIFT = 2,
};

static const struct catalog *catalog_for(const struct entry_record *entry)
{
	static struct catalog *catalogs[2][2];
	bool verbose = entry->task.head.cpu & STYLE_VERBOSE, on_arm64 = entry->abi >= ABI_ARM64;
	struct catalog **catalog = &catalogs[on_arm64][verbose];

	if (*catalog)
		return *catalog;

	struct catalog_options options = { .string_limit = verbose ? 100 : 8,
					   .capture_limit = 1 << 20,
					   .details = verbose ? DETAIL_ALL : 0,
					   .on_arm64 = on_arm64,
					   .paths = verbose };

	call_set_fill(&options.traced, true);
	call_set_fill(&options.followed, true);
	call_set_fill(&options.abbreviated, !verbose);
	return *catalog = catalog_new(&options);
}

/* Returns NULL if the bytes do not start with a sound record of this kind. */
static struct record *take_record(const u8 **bytes, size_t *size, u8 kind)
{
	const struct record *record = (const struct record *)*bytes;

	if (!record_is_sound(record, *size) || record->kind != kind)
		return NULL;
	*bytes += record->size;
	*size -= record->size;
	return exact_copy(record, record->size);
}

static void write_parts(struct call *call, const struct return_record *exit, struct writer *out)
{
	call->exit = NULL;

	bool unfinished = call_write(call, CALL_ENTRY_ARGUMENTS, out);

	call->exit = exit;
	if (unfinished)
		call_write(call, CALL_EXIT_ARGUMENTS, out);
	if (exit && !call_failed(call))
		call_write(call, CALL_RESULT, out);
	call_write(call, CALL_INPUTS, out);
	call_write(call, CALL_DATA, out);
}

static void decode_as_text(const struct entry_record *entry, const struct return_record *exit)
{
	u16 bits = entry->task.head.cpu;
	struct call call = { entry, NULL, catalog_decoder(catalog_for(entry)), "" };
	struct text_style style = { .constants = (bits >> STYLE_CONSTANTS_SHIFT) % 3,
				    .argument_names = bits & STYLE_NAMES,
				    .paths = bits & STYLE_VERBOSE };
	struct text_writer writer;
	struct buffer text = { 0 };

	text_writer_init(&writer, &style);
	writer.buffer = &text;
	text_writer_start(&writer, false);
	write_parts(&call, exit, &writer.writer);
	REQUIRE(!writer.depth);
	buffer_free(&text);
}

static void decode_as_json(const struct entry_record *entry, const struct return_record *exit)
{
	struct stream stream = { .is_in_memory = true };
	struct sink *sink = json_new(&stream, entry->task.head.cpu & STYLE_VERBOSE);
	struct thread thread = { 0 };
	struct definitions definitions = { 0 };
	struct call call = { entry,
			     exit,
			     catalog_decoder(catalog_for(entry)),
			     "",
			     .state = exit ? CALL_RETURNED : CALL_DETACHED,
			     .definitions = &definitions };
	struct error error;

	sink->take(sink,
		   &(struct event){ EVENT_CALL_END, .thread = &thread, .record = &entry->task.head,
				    .definitions = &definitions, .call = &call });
	REQUIRE(stream.buffer.size);
	require_json_lines(stream.buffer.bytes, stream.buffer.size, note_feature);
	stream.buffer.size = 0;
	sink->finish(sink, &error);
	buffer_free(&stream.buffer);
}

static void run(const u8 *bytes, size_t size)
{
	struct entry_record *entry = (void *)take_record(&bytes, &size, RECORD_CALL_ENTRY);
	struct return_record *exit = (void *)take_record(&bytes, &size, RECORD_CALL_EXIT);

	if (entry) {
		note_feature(entry->abi * CALL_SLOTS + entry->slot);
		decode_as_text(entry, exit);
		decode_as_json(entry, exit);
	}
	free(entry);
	free(exit);
}

/* Runs a call's real plans over random memory. Returns 0 if the records do not fit. */
static size_t invent_call(u8 *bytes, size_t room, u32 abi, u32 slot)
{
	static struct entry_record *entry;
	static struct return_record *exit;
	const struct call_description *call = &abi_descriptions[abi].calls[slot];
	struct entry_record style = { .task.head.cpu = random_bits(), .abi = abi };

	entry = entry ?: allocate(1, FETCH_OFFSET_LIMIT + 4096);
	exit = exit ?: allocate(1, FETCH_OFFSET_LIMIT + 4096);
	likely_count = 0;
	note_labels(call->arguments ? call->arguments->members : NULL);
	fill_memory();
	make_random_call(catalog_program(catalog_for(&style)), abi, slot, entry, exit);
	entry->task.head.kind = RECORD_CALL_ENTRY;
	entry->task.head.cpu = style.task.head.cpu;
	exit->head.kind = RECORD_CALL_EXIT;
	if (entry->task.head.size + exit->head.size > room)
		return 0;
	return (u8 *)mempcpy(mempcpy(bytes, entry, entry->task.head.size), exit, exit->head.size) -
	       bytes;
}

static size_t mutate(u8 *bytes, size_t size, size_t room, unsigned int seed)
{
	const struct entry_record *old = (const struct entry_record *)bytes;
	bool is_call =
		record_is_sound(&old->task.head, size) && old->task.head.kind == RECORD_CALL_ENTRY;
	size_t made = 0;

	random_state = seed;
	if (!is_call || !random_below(8))
		made = invent_call(bytes, room, random_below(ABI_COUNT),
				   is_call && random_below(2) ? old->slot
							      : random_below(CALL_SLOTS));
	return made ?: mutate_records(bytes, size, room, seed);
}

const struct target calls_target = { "calls", run, mutate };
