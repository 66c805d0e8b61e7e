#include "symbol/elf/split/split_file.h"

#include <dwarf.h>

#include "base/memory.h"
#include "symbol/elf/binary.h"

#define GNU_INDEX_VERSION 2
#define MOST_COLUMNS 8

const char *const split_section_names[PART_COUNT] = {
	".debug_info.dwo",     ".debug_types.dwo",	 ".debug_abbrev.dwo",
	".debug_line.dwo",     ".debug_loc.dwo",	 ".debug_loclists.dwo",
	".debug_rnglists.dwo", ".debug_str_offsets.dwo", ".debug_str.dwo",
};

static struct cursor contents_of(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over("", 0);
}

/* Without its leading ".", or ".z" if it was compressed in the old way. */
static bool is_called(Elf *elf, Elf_Scn *section, const char *wanted)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);

	const char *name =
		gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

	return name && *name == '.' && !strcmp(name + 1 + (name[1] == 'z'), wanted + 1);
}

static Elf_Scn *next_called(Elf *elf, Elf_Scn *section, const char *name)
{
	while ((section = elf_nextscn(elf, section)) && !is_called(elf, section, name))
		continue;
	return section;
}

/* PART_COUNT for macros, which spoor does not read. */
static enum split_part part_of_column(u32 version, u32 column)
{
	bool is_gnu = version == GNU_INDEX_VERSION;

	switch (column) {
	case 1:
		return PART_INFO;
	case 2:
		return PART_TYPES;
	case 3:
		return PART_ABBREV;
	case 4:
		return PART_LINE;
	case 5:
		return is_gnu ? PART_LOC : PART_LOCLISTS;
	case 6:
		return PART_STR_OFFSETS;
	default:
		return column == 8 && !is_gnu ? PART_RNGLISTS : PART_COUNT;
	}
}

/* Section 7.3.5 of DWARF 5. The GNU extension to DWARF 4 differs only in its columns. */
static bool list_indexed(struct cursor index, const struct split_parts *whole,
			 struct split_list *list)
{
	u32 version = cursor_u32(&index), width = cursor_u32(&index);
	u32 rows = cursor_u32(&index), slots = cursor_u32(&index);
	u64 row_size = (u64)width * sizeof(u32);

	if ((version != GNU_INDEX_VERSION && version != 5) || width > MOST_COLUMNS)
		return false;

	struct cursor ids = cursor_part(&index, (u64)slots * sizeof(u64));
	struct cursor row_numbers = cursor_part(&index, (u64)slots * sizeof(u32));
	struct cursor columns = cursor_part(&index, row_size);
	const u8 *offsets = cursor_take(&index, rows, row_size);
	const u8 *sizes = cursor_take(&index, rows, row_size);

	while (!index.overrun && cursor_left(&ids)) {
		struct split_parts unit = { cursor_u64(&ids),
					    { [PART_STR] = whole->parts[PART_STR] } };
		u32 row = cursor_u32(&row_numbers);

		if (row > rows)
			return false;
		if (!row--)
			continue;

		struct cursor offset = cursor_over(offsets + row * row_size, row_size);
		struct cursor size = cursor_over(sizes + row * row_size, row_size);

		for (struct cursor column = columns; cursor_left(&column);) {
			enum split_part part = part_of_column(version, cursor_u32(&column));
			u32 start = cursor_u32(&offset), length = cursor_u32(&size);

			if (part == PART_COUNT || !length)
				continue;

			struct cursor section = whole->parts[part];

			cursor_take(&section, start, 1);
			unit.parts[part] = cursor_part(&section, length);
			if (section.overrun)
				return false;
		}
		APPEND(list->items, list->count, unit);
	}
	return !index.overrun || !rows;
}

/* Reads a header of DWARF 5, or of a type unit of DWARF 4. Returns whether it is of a type. */
static bool read_header(struct cursor header, size_t offset_size, enum split_part part, u64 *id)
{
	bool is_new = cursor_number(&header, sizeof(u16)) >= 5;
	bool is_type = is_new ? cursor_number(&header, 1) == DW_UT_split_type : part == PART_TYPES;

	cursor_take(&header, offset_size + 1, 1);
	*id = is_new || is_type ? cursor_u64(&header) : 0;
	return is_type;
}

static bool list_section(struct cursor section, enum split_part part, bool types,
			 struct split_parts unit, struct split_list *list)
{
	unit.parts[PART_INFO] = unit.parts[PART_TYPES] = (struct cursor){ 0 };
	while (cursor_left(&section)) {
		const u8 *start = section.next;
		u32 length = cursor_u32(&section);
		bool is_wide = length == UINT32_MAX;
		struct cursor rest = cursor_part(&section, is_wide ? cursor_u64(&section) : length);

		if (section.overrun || !length)
			return false;
		unit.parts[part] = cursor_over(start, section.next - start);
		if (read_header(rest, is_wide ? sizeof(u64) : sizeof(u32), part, &unit.id) == types)
			APPEND(list->items, list->count, unit);
	}
	return true;
}

bool split_file_list(Elf *elf, bool types, struct split_list *list)
{
	struct split_parts whole = { 0 };

	for (size_t i = 0; i < PART_COUNT; i++)
		whole.parts[i] = contents_of(next_called(elf, NULL, split_section_names[i]));

	struct cursor strings = whole.parts[PART_STR];
	Elf_Scn *index = next_called(elf, NULL, ".debug_cu_index");

	if ((cursor_left(&strings) && strings.end[-1]) ||
	    (!index && !cursor_left(&whole.parts[PART_INFO])))
		return false;
	if (index)
		return list_indexed(
			contents_of(types ? next_called(elf, NULL, ".debug_tu_index") : index),
			&whole, list);

	/* gcc gives each type unit a section of its own. */
	for (enum split_part part = PART_INFO; part <= (types ? PART_TYPES : PART_INFO); part++) {
		for (Elf_Scn *section = NULL;
		     (section = next_called(elf, section, split_section_names[part]));) {
			if (!list_section(contents_of(section), part, types, whole, list))
				return false;
		}
	}
	return true;
}
