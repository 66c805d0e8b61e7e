#include "symbol/go/debug_info.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "symbol/elf/section_image.h"
#include "symbol/go/inlining.h"

#define GROWTH_LIMIT 8		  /* real tables give less than the file's own size */
#define UNIT_CODE_LIMIT (1 << 20) /* libdw reads all of a unit's lines to find one */

/* A line program's special opcodes. */
#define LINE_BASE (-3)
#define LINE_RANGE 10
#define OPCODE_BASE (DW_LNS_set_isa + 1)

enum {
	UNIT = 1,
	FUNCTION,
	INLINED_FUNCTION,
	INLINED_CALL
};

// clang-format off
static const u8 abbreviations[] = {
	UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_data4,
		DW_AT_stmt_list, DW_FORM_sec_offset,
		DW_AT_language, DW_FORM_data1,
		DW_AT_name, DW_FORM_string,
		DW_AT_producer, DW_FORM_string, 0, 0,
	FUNCTION, DW_TAG_subprogram, DW_CHILDREN_yes,
		DW_AT_sibling, DW_FORM_ref4,
		DW_AT_name, DW_FORM_string,
		DW_AT_trampoline, DW_FORM_flag,
		DW_AT_decl_line, DW_FORM_udata,
		DW_AT_decl_file, DW_FORM_udata,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, DW_FORM_udata, 0, 0,
	INLINED_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string,
		DW_AT_trampoline, DW_FORM_flag,
		DW_AT_decl_line, DW_FORM_udata,
		DW_AT_inline, DW_FORM_data1, 0, 0,
	INLINED_CALL, DW_TAG_inlined_subroutine, DW_CHILDREN_yes,
		DW_AT_abstract_origin, DW_FORM_ref4,
		DW_AT_ranges, DW_FORM_sec_offset,
		DW_AT_call_file, DW_FORM_udata,
		DW_AT_call_line, DW_FORM_udata, 0, 0,
	0,
};
// clang-format on

/* The first four are added to. */
static const char *const section_names[] = {
	".debug_abbrev", ".debug_info",	    ".debug_line",	  ".debug_rnglists",
	".debug_addr",	 ".debug_line_str", ".debug_loc",	  ".debug_loclists",
	".debug_ranges", ".debug_str",	    ".debug_str_offsets",
};

struct writer {
	struct buffer entries, lines, ranges;
	size_t abbreviations; /* their offset */
	size_t limit;
	struct arena scratch;
	struct go_function function;

	/* Of the unit in hand. */
	struct go_function first;
	uint64_t end;
	size_t start, size_place; /* in `entries` */
	struct buffer program, file_names;
	struct hash_map files;	 /* Go's numbers to DWARF's */
	struct hash_map origins; /* the names of inlined functions to their entries' offsets */
};

static bool is_too_large(const struct writer *writer)
{
	return writer->entries.size + writer->lines.size + writer->ranges.size +
		       writer->file_names.size >
	       writer->limit;
}

static void add_number(struct buffer *out, u64 number, size_t size)
{
	buffer_add(out, &number, size);
}

static void add_leb128(struct buffer *out, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		buffer_add_char(out, (char)(number | 0x80));
	buffer_add_char(out, (char)number);
}

static void add_signed_leb128(struct buffer *out, s64 number)
{
	for (; number < -0x40 || number >= 0x40; number >>= 7)
		buffer_add_char(out, (char)(number | 0x80));
	buffer_add_char(out, (char)(number & 0x7f));
}

static void add_string(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text) + 1);
}

/* Returns the place of four bytes that fill() sets later. */
static size_t add_blank(struct buffer *out)
{
	add_number(out, 0, sizeof(u32));
	return out->size - sizeof(u32);
}

static void fill(struct buffer *out, size_t place, u32 number)
{
	memcpy(out->bytes + place, &number, sizeof(number));
}

static void fill_length(struct buffer *out, size_t place)
{
	fill(out, place, out->size - place - sizeof(u32));
}

static size_t file_number(struct writer *writer, int32_t file)
{
	size_t number = (size_t)hash_map_find(&writer->files, (u32)file);

	if (number)
		return number;

	const char *name = is_too_large(writer) ? NULL : go_file_name(&writer->function, file);

	add_string(&writer->file_names, name && *name ? name : "?");
	add_number(&writer->file_names, 0, 3); /* its folder, time and size */
	number = writer->files.count + 1;
	hash_map_put(&writer->files, (u32)file, (void *)number);
	return number;
}

static void add_extended_opcode(struct buffer *out, u8 opcode, u64 operand, u8 size)
{
	buffer_add(out, (u8[]){ 0, 1 + size, opcode }, 3);
	add_number(out, operand, size);
}

static void add_row(struct buffer *out, u64 distance, s64 lines)
{
	if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
		buffer_add_char(out, DW_LNS_advance_line);
		add_signed_leb128(out, lines);
		lines = 0;
	}
	if (distance >= (UINT8_MAX - OPCODE_BASE) / LINE_RANGE) {
		buffer_add_char(out, DW_LNS_advance_pc);
		add_leb128(out, distance);
		distance = 0;
	}
	buffer_add_char(out, (char)(OPCODE_BASE + lines - LINE_BASE + LINE_RANGE * distance));
}

static void add_sequence(struct writer *writer, const struct go_body *body)
{
	struct buffer *out = &writer->program;
	struct go_row last = { { writer->function.start }, { .line = 1 } };

	add_extended_opcode(out, DW_LNE_set_address, last.range.start, sizeof(u64));
	for (const struct go_row *row = body->rows; row < body->rows + body->row_count; row++) {
		if (row == body->rows || row->position.file != last.position.file) {
			buffer_add_char(out, DW_LNS_set_file);
			add_leb128(out, file_number(writer, row->position.file));
		}
		add_row(out, row->range.start - last.range.start,
			(s64)row->position.line - last.position.line);
		last = *row;
	}
	buffer_add_char(out, DW_LNS_advance_pc);
	add_leb128(out, last.range.end - last.range.start);
	add_extended_opcode(out, DW_LNE_end_sequence, 0, 0);
}

static void add_declaration(struct writer *writer, const struct go_scope *scope)
{
	add_string(&writer->entries, scope->name);
	buffer_add_char(&writer->entries, scope->is_wrapper);
	add_leb128(&writer->entries, (u32)scope->first_line);
}

static void add_origins(struct writer *writer, const struct go_scope *parent)
{
	struct buffer *out = &writer->entries;

	for (const struct go_scope *call = parent->first_child; call && !is_too_large(writer);
	     call = call->next) {
		if (!hash_map_find(&writer->origins, (uintptr_t)call->name)) {
			hash_map_put(&writer->origins, (uintptr_t)call->name,
				     (void *)(out->size - writer->start));
			buffer_add_char(out, INLINED_FUNCTION);
			add_declaration(writer, call);
			buffer_add_char(out, DW_INL_inlined);
		}
		add_origins(writer, call);
	}
}

static void add_ranges(struct writer *writer, const struct go_scope *call)
{
	add_number(&writer->entries, writer->ranges.size, sizeof(u32));
	for (size_t i = 0; i < call->range_count; i++) {
		buffer_add_char(&writer->ranges, DW_RLE_offset_pair);
		add_leb128(&writer->ranges, call->ranges[i].start - writer->first.start);
		add_leb128(&writer->ranges, call->ranges[i].end - writer->first.start);
	}
	buffer_add_char(&writer->ranges, DW_RLE_end_of_list);
}

static void add_calls(struct writer *writer, const struct go_scope *parent)
{
	struct buffer *out = &writer->entries;

	for (const struct go_scope *call = parent->first_child; call; call = call->next) {
		buffer_add_char(out, INLINED_CALL);
		add_number(out, (size_t)hash_map_find(&writer->origins, (uintptr_t)call->name),
			   sizeof(u32));
		add_ranges(writer, call);
		add_leb128(out, file_number(writer, call->call.file));
		add_leb128(out, (u32)call->call.line);
		add_calls(writer, call);
	}
	buffer_add_char(out, 0);
}

static void add_function(struct writer *writer, const struct go_body *body)
{
	const struct go_function *function = &writer->function;
	struct buffer *out = &writer->entries;

	add_origins(writer, body->scope);
	buffer_add_char(out, FUNCTION);

	size_t sibling = add_blank(out);

	add_declaration(writer, body->scope);
	add_leb128(out, file_number(writer, body->file));
	add_number(out, function->start, sizeof(u64));
	add_leb128(out, function->end - function->start);
	add_calls(writer, body->scope);
	fill(out, sibling, out->size - writer->start);
	add_sequence(writer, body);
	writer->end = function->end;
}

static void begin_unit(struct writer *writer, const struct go_body *body)
{
	/* The version, the kind, and the size of an address. */
	static const u8 header[] = { 5, 0, DW_UT_compile, sizeof(u64) };
	struct buffer *out = &writer->entries;

	writer->first = writer->function;
	writer->start = add_blank(out);
	buffer_add(out, header, sizeof(header));
	add_number(out, writer->abbreviations, sizeof(u32));
	buffer_add_char(out, UNIT);
	add_number(out, writer->first.start, sizeof(u64));
	writer->size_place = add_blank(out);
	add_number(out, writer->lines.size, sizeof(u32));
	buffer_add_char(out, DW_LANG_Go);
	add_string(out, go_file_name(&writer->first, body->file) ?: "?");
	add_string(out, "Go pclntab");
}

static void add_line_table(struct writer *writer)
{
	/* An instruction's size and parts, and that all rows are statements. */
	static const u8 settings[] = { 1, 1, true, (u8)LINE_BASE, LINE_RANGE, OPCODE_BASE };
	static const u8 operand_counts[OPCODE_BASE - 1] = { 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1 };
	struct buffer *out = &writer->lines;
	size_t whole = add_blank(out);

	add_number(out, 4, sizeof(u16)); /* the version */

	size_t header = add_blank(out);

	buffer_add(out, settings, sizeof(settings));
	buffer_add(out, operand_counts, sizeof(operand_counts));
	buffer_add_char(out, 0); /* no folders */
	buffer_add(out, writer->file_names.bytes, writer->file_names.size);
	buffer_add_char(out, 0);
	fill_length(out, header);
	buffer_add(out, writer->program.bytes, writer->program.size);
	fill_length(out, whole);
}

static void end_unit(struct writer *writer)
{
	if (!writer->program.size)
		return;
	buffer_add_char(&writer->entries, 0);
	fill(&writer->entries, writer->size_place, writer->end - writer->first.start);
	fill_length(&writer->entries, writer->start);
	add_line_table(writer);
	writer->program.size = writer->file_names.size = 0;
	hash_map_free(&writer->files);
	hash_map_free(&writer->origins);
}

static void add_units(struct writer *writer, struct binary *binary)
{
	for (size_t i = 0; i < go_function_count(binary) && !is_too_large(writer); i++) {
		if (!go_function_numbered(binary, i, &writer->function))
			continue;
		arena_reset(&writer->scratch);

		struct go_body body = go_body_of(&writer->function, &writer->scratch);

		if (!body.row_count)
			continue;
		if (writer->function.unit != writer->first.unit ||
		    writer->function.start - writer->first.start > UNIT_CODE_LIMIT)
			end_unit(writer);
		if (!writer->program.size)
			begin_unit(writer, &body);
		add_function(writer, &body);
	}
	end_unit(writer);
}

static bool has_go_unit(Dwarf *dwarf)
{
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		if (unit.addr && dwarf_srclang(&unit) == DW_LANG_Go)
			return true;
	}
	return false;
}

static struct section_view own_section(Dwarf *own, const char *name)
{
	Elf_Data *data = section_bytes(dwarf_getelf(own), name);

	return (struct section_view){ name, data ? data->d_buf : NULL, data ? data->d_size : 0 };
}

bool go_debug_file_make(struct elf_file *file, struct binary *binary, Dwarf *own)
{
	if (!binary_is_go(binary) || has_go_unit(own) || !go_function_count(binary))
		return false;

	struct writer writer = { 0 };
	struct buffer table = { 0 };
	struct buffer *extended[] = { &table, &writer.entries, &writer.lines, &writer.ranges };
	struct section_view sections[ARRAY_SIZE(section_names)];

	elf_rawfile(binary_elf(binary), &writer.limit);
	writer.limit *= GROWTH_LIMIT;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		sections[i] = own_section(own, section_names[i]);
	for (size_t i = 0; i < ARRAY_SIZE(extended); i++) {
		buffer_add(extended[i], sections[i].bytes, sections[i].size);
		writer.limit += sections[i].size;
	}
	writer.abbreviations = table.size;
	buffer_add(&table, abbreviations, sizeof(abbreviations));
	add_units(&writer, binary);

	bool is_whole = !is_too_large(&writer);

	for (size_t i = 0; i < ARRAY_SIZE(extended); i++) {
		sections[i].size = extended[i]->size;
		sections[i].bytes =
			arena_copy(&binary->arena, extended[i]->bytes, sections[i].size);
		buffer_free(extended[i]);
	}
	arena_free(&writer.scratch);
	buffer_free(&writer.program);
	buffer_free(&writer.file_names);
	return is_whole && elf_file_around(file, ELFCLASS64, sections, ARRAY_SIZE(sections));
}

bool go_is_stripped_at(struct binary *binary, uint64_t address)
{
	return binary->go_file.elf && go_function_at(binary, address, &(struct go_function){ 0 });
}
