/*
 * usage: descriptions_test [ROUNDS [SEED]]
 * Whatever a call's arguments and memory are, its plan captures all that its decoding reads, and
 * the decoding closes every group that it opens.
 */
#include "base/memory.h"
#include "output/text/text_writer.h"
#include "random_call.h"
#include "syscall/catalog.h"

static struct entry_record *entry;
static struct return_record *result;
static struct buffer text;

/* Copies of the exact size, so that a sanitizer sees a decoder that reads too far. */
static void *copy_of(const struct record *record)
{
	return memcpy(allocate(1, record->size), record, record->size);
}

static bool decodes_well(const struct catalog *catalog, const struct text_style *style)
{
	struct call call = { copy_of(&entry->task.head), NULL, catalog_decoder(catalog), "" };
	struct text_writer writer;

	text_writer_init(&writer, style);
	writer.buffer = &text;
	text.size = 0;
	text_writer_start(&writer, false);

	bool unfinished = call_write(&call, CALL_ENTRY_ARGUMENTS, &writer.writer);
	bool balanced = !writer.depth;

	call.exit = copy_of(&result->head);
	if (unfinished)
		call_write(&call, CALL_EXIT_ARGUMENTS, &writer.writer);
	if (!call_failed(&call))
		call_write(&call, CALL_RESULT, &writer.writer);
	free((void *)call.entry);
	free((void *)call.exit);
	return balanced && !writer.depth && !strstr(buffer_text(&text), "not captured") &&
	       !strstr(buffer_text(&text), "cut short");
}

static bool test_call(const struct catalog *catalog, u32 abi, u32 slot, long rounds)
{
	const struct call_description *call = &abi_descriptions[abi].calls[slot];

	likely_count = 0;
	note_labels(call->arguments->members);
	fill_memory();
	for (long round = 0; round < rounds * (1 + (long)likely_count / 4); round++) {
		struct text_style style = { .constants = random_below(3), .paths = true };

		if (round % 64 == 63)
			fill_memory();
		make_random_call(catalog_program(catalog), abi, slot, entry, result);
		if (decodes_well(catalog, &style))
			continue;

		const char *mark =
			strstr(text.bytes, "not captured") ?: strstr(text.bytes, "cut short");

		printf("%s %s(%#llx, %#llx, %#llx, %#llx) = %lld: %.400s\n", abi_name(abi),
		       call->name, entry->args[0], entry->args[1], entry->args[2], entry->args[3],
		       result->result, mark && mark > text.bytes + 300 ? mark - 300 : text.bytes);
		return false;
	}
	return true;
}

static bool test_all_calls(u32 abi, u32 string_limit, bool verbose, long rounds)
{
	struct catalog_options options = { .string_limit = string_limit,
					   .capture_limit = 1 << 20,
					   .on_arm64 = abi == ABI_ARM64,
					   .paths = verbose };
	bool ok = true;

	call_set_fill(&options.traced, true);
	call_set_fill(&options.followed, true);
	call_set_fill(&options.abbreviated, !verbose);

	struct catalog *catalog = catalog_new(&options);

	for (u32 slot = 0; slot < CALL_SLOTS; slot++) {
		if (abi_descriptions[abi].calls[slot].arguments)
			ok &= test_call(catalog, abi, slot, rounds);
	}
	catalog_free(catalog);
	return ok;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 30;

	random_state = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
	entry = allocate(1, FETCH_OFFSET_LIMIT + 4096);
	result = allocate(1, FETCH_OFFSET_LIMIT + 4096);

	bool ok = true;

	for (u32 abi = 0; abi <= ABI_ARM64; abi++) {
		ok &= test_all_calls(abi, 32, false, rounds);
		ok &= test_all_calls(abi, 2, false, rounds);
		ok &= test_all_calls(abi, 100, true, rounds);
	}
	free(entry);
	free(result);
	buffer_free(&text);
	return !ok;
}
