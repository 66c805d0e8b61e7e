/*
 * compare_go WHOLE STRIPPED [shortened] prints where a Go program's table says something else than
 * the symbols and the DWARF of the same build, and then how many instructions it has.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/code/machine_code.h"
#include "symbol/go/table.h"
#include "symbol/places/function_name.h"
#include "symbol/places/scopes.h"
#include "symbol/unwind/frame_tables.h"

static struct binary *open_or_exit(const char *path)
{
	struct error error;
	struct binary *binary = binary_open(path, NULL, &error);

	if (binary && !go_table_problem(binary))
		return binary;
	fprintf(stderr, "%s\n", binary ? go_table_problem(binary) : error.message);
	exit(1);
}

/* Before Go 1.21, the table has "[...]" for all from a name's first bracket to its last. */
static void add_name(struct buffer *text, const char *name, bool is_shortened)
{
	const char *open = strchr(name, '['), *close = strrchr(name, ']');

	if (is_shortened && open && close)
		buffer_printf(text, "%.*s[...]%s", (int)(open - name), name, close + 1);
	else
		buffer_add_text(text, name);
}

static const char *describe(struct buffer *text, struct binary *binary, uint64_t address,
			    bool is_shortened)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);
	struct source_frame frames[64];
	size_t count = source_frames_at(binary, address, frames, ARRAY_SIZE(frames));

	text->size = 0;
	add_name(text, symbol ? symbol->name : "?", is_shortened);
	buffer_printf(text, " of %" PRIu64, symbol ? symbol->size : 0);
	for (size_t i = 0; i < count; i++) {
		buffer_add_text(text, ", ");
		add_name(text, i + 1 < count ? frames[i].function : "", is_shortened);
		buffer_printf(text, " %s:%d", basename(frames[i].file ?: "?"), frames[i].line);
	}
	return buffer_text(text);
}

static int64_t dwarf_frame_size(struct binary *binary, uint64_t address)
{
	SCOPED_MEMORY Dwarf_Frame *row = frame_row_at(binary, address);
	Dwarf_Op *operations;
	size_t count;

	return row && !dwarf_frame_cfa(row, &operations, &count) ? (int64_t)operations->number2
								 : -1;
}

/* Go's DWARF leaves out parts of wrappers, and gives padding the line before it. */
static bool is_comparable(const struct go_function *function, const struct instruction *at)
{
	return !function->is_generated && !at->is_nop;
}

int main(int argc, char **argv)
{
	struct binary *whole = open_or_exit(argv[1]), *stripped = open_or_exit(argv[2]);
	SCOPED_BUFFER struct buffer left = { 0 }, right = { 0 };
	bool is_shortened = argc > 3;
	struct go_function function;
	size_t compared = 0;

	for (size_t i = 0; i < go_function_count(stripped); i++) {
		struct instruction at;

		if (!go_function_numbered(stripped, i, &function) || function.is_foreign)
			continue;
		for (uint64_t address = function.start;
		     address < function.end && instruction_at(stripped, address, &at);
		     address += at.length, compared++) {
			int64_t size = frame_rule_at(stripped, address).offset;

			if (!is_comparable(&function, &at))
				continue;
			if (strcmp(describe(&left, whole, address, is_shortened),
				   describe(&right, stripped, address, false)) != 0 ||
			    size != dwarf_frame_size(whole, address))
				printf("%" PRIx64 ": %s, %" PRId64 " | %s, %" PRId64 "\n", address,
				       left.bytes, dwarf_frame_size(whole, address), right.bytes,
				       size);
		}
	}
	printf("%zu\n", compared);
	binary_close(whole);
	binary_close(stripped);
	return 0;
}
