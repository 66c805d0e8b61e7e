#include "symbol/elf/split/split_link.h"

#include <dwarf.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/section_image.h"

static void view_parts(const struct split_parts *unit, struct section_view views[PART_COUNT])
{
	for (size_t i = 0; i < PART_COUNT; i++)
		views[i] = (struct section_view){ split_section_names[i], unit->parts[i].next,
						  cursor_left(&unit->parts[i]) };
}

/* `inner` becomes a type unit's type, or a skeleton's split unit. */
static bool open_first_unit(struct split_reader *reader, int class,
			    const struct section_view *views, size_t count, Dwarf_Die *inner)
{
	uint64_t signature;
	bool is_in_types = !views[PART_INFO].size;
	size_t header_size;
	Dwarf_Off end;

	if (elf_file_around(&reader->file, class, views, count))
		reader->dwarf = dwarf_begin_elf(reader->file.elf, DWARF_C_READ, NULL);
	return reader->dwarf &&
	       !dwarf_next_unit(reader->dwarf, 0, &end, &header_size, NULL, NULL, NULL, NULL,
				is_in_types ? &signature : NULL, NULL) &&
	       (is_in_types ? dwarf_offdie_types : dwarf_offdie)(reader->dwarf, header_size,
								 &reader->root) &&
	       !dwarf_cu_info(reader->root.cu, NULL, NULL, NULL, inner, &reader->id, NULL, NULL);
}

bool split_reader_open(struct split_reader *reader, int class, const struct split_parts *unit)
{
	struct section_view views[PART_COUNT];

	view_parts(unit, views);
	/* libdw refuses a file that has only .debug_types. */
	if (!views[PART_LINE].size)
		views[PART_LINE] = (struct section_view){ views[PART_LINE].name, "", 1 };
	return open_first_unit(reader, class, views, PART_COUNT, &reader->type);
}

/* Leaves the cursor at the end of an abbreviation's attributes. */
static void skip_attributes(struct cursor *table)
{
	for (u64 name = 1, form = 1; name || form;) {
		name = cursor_leb128(table);
		form = cursor_leb128(table);
		if (form == DW_FORM_implicit_const)
			cursor_leb128(table);
	}
}

/* The names and forms of an abbreviation's attributes, with the zeros that end them. */
static struct cursor attributes_of(Dwarf *dwarf, Dwarf_Off table_offset, u64 code)
{
	Elf_Data *data = dwarf_section(dwarf, ".debug_abbrev");
	struct cursor table = data ? cursor_over(data->d_buf, data->d_size) : cursor_over("", 0);

	cursor_take(&table, table_offset, 1);
	for (u64 found; (found = cursor_leb128(&table));) {
		cursor_leb128(&table); /* the tag */
		cursor_take(&table, 1, 1);

		const u8 *start = table.next;

		skip_attributes(&table);
		if (found == code)
			return cursor_over(start, table.next - start);
	}
	return cursor_over("", 0);
}

/*
 * Makes the unit and then its table of abbreviations, and returns the unit's size. The path is a
 * new first attribute, which hides the old one. Any children go, as libdw takes a unit of DWARF 4
 * that has some for no skeleton; LLVM puts inlined calls there.
 */
static size_t copy_skeleton(struct buffer *copy, Dwarf_Die *skeleton, const char *path)
{
	static const u8 abbreviation[] = { 1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_dwo_name,
					   DW_FORM_string };
	Dwarf *dwarf = dwarf_cu_getdwarf(skeleton->cu);
	size_t header_size = dwarf_cuoffset(skeleton);
	Dwarf_Off start = dwarf_dieoffset(skeleton) - header_size, end, table;
	Elf_Data *units = dwarf_section(dwarf, ".debug_info");
	Dwarf_Half version;
	u8 offset_size;

	if (!units ||
	    dwarf_next_unit(dwarf, start, &end, NULL, &version, &table, NULL, &offset_size, NULL,
			    NULL) ||
	    end > units->d_size || end <= start + header_size)
		return 0;

	struct cursor values = cursor_over(skeleton->addr, end - start - header_size);
	struct cursor attributes = attributes_of(dwarf, table, cursor_leb128(&values));
	size_t after_length = offset_size == sizeof(u64) ? 12 : 4;

	buffer_add(copy, (const u8 *)skeleton->addr - header_size, header_size);
	buffer_add_char(copy, (char)*abbreviation);
	buffer_add(copy, path, strlen(path) + 1);
	buffer_add(copy, values.next, cursor_left(&values));

	size_t size = copy->size;

	memcpy(copy->bytes + after_length - offset_size, &(u64){ size - after_length },
	       offset_size);
	memset(copy->bytes + after_length + (version < 5 ? 2 : 4), 0, offset_size);
	buffer_add(copy, abbreviation, sizeof(abbreviation));
	buffer_add(copy, attributes.next, cursor_left(&attributes));
	buffer_add_char(copy, 0);
	return size;
}

static bool open_skeleton(struct split_reader *reader, Dwarf_Die *skeleton, int class, int fd,
			  Dwarf_Die *split)
{
	SCOPED_MEMORY char *path = format_string("/proc/self/fd/%d", fd);
	struct buffer copy = { 0 };
	size_t size = copy_skeleton(&copy, skeleton, path);

	reader->skeleton = copy.bytes;
	if (!size)
		return false;

	struct section_view views[] = {
		[PART_INFO] = { ".debug_info", copy.bytes, size },
		{ ".debug_abbrev", copy.bytes + size, copy.size - size },
		{ ".debug_addr" },
		{ ".debug_line" },
		{ ".debug_line_str" },
		{ ".debug_ranges" },
		{ ".debug_rnglists" },
		{ ".debug_str" },
		{ ".debug_str_offsets" },
	};

	for (struct section_view *view = views + 2; view < views + ARRAY_SIZE(views); view++) {
		Elf_Data *data = dwarf_section(dwarf_cu_getdwarf(skeleton->cu), view->name);

		if (data)
			*view = (struct section_view){ view->name, data->d_buf, data->d_size };
	}
	return open_first_unit(reader, class, views, ARRAY_SIZE(views), split);
}

/* The strings are those of the whole package, so they are put in afterwards, and not copied. */
static int write_unit(int class, const struct split_parts *unit)
{
	struct section_view views[PART_COUNT];

	view_parts(unit, views);
	views[PART_STR].bytes = NULL;
	/* libdw would number the files by this table, but that is only for type units. */
	views[PART_LINE].size = 0;
	return elf_memfd_with(class, views, PART_COUNT);
}

bool split_reader_link(struct split_reader *reader, Dwarf_Die *skeleton,
		       const struct split_parts *unit)
{
	int class = gelf_getclass(dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)));
	SCOPED_FD int fd = unit ? write_unit(class, unit) : -1;
	Dwarf_Die split = { 0 };

	reader->refusal = unit && fd < 0 ? errno : 0;
	if (!open_skeleton(reader, skeleton, class, fd, &split) || !split.addr || !unit)
		return false;
	reader->root = split;
	section_replace(section_named(dwarf_getelf(dwarf_cu_getdwarf(split.cu)),
				      split_section_names[PART_STR]),
			unit->parts[PART_STR].next, cursor_left(&unit->parts[PART_STR]));
	return true;
}

void split_reader_close(struct split_reader *reader)
{
	dwarf_end(reader->dwarf);
	elf_file_close(&reader->file);
	free(reader->skeleton);
}
