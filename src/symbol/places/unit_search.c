#include "symbol/places/unit_search.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "symbol/elf/binary_state.h"
#include "symbol/elf/split/split_units.h"
#include "symbol/places/entries.h"

#define MOST_NEEDLES 200 /* beyond which parsing is faster */
#define LONGEST_NEEDLE 32
#define SAMPLES 16384

struct bytes {
	const uint8_t *start;
	size_t size;
};

struct needle {
	uint8_t bytes[LONGEST_NEEDLE];
	size_t size;
	size_t rarest; /* the byte for which memchr() looks */
};

struct needles {
	struct needle items[MOST_NEEDLES];
	size_t count;
	bool too_many;
	uint32_t frequencies[UINT8_MAX + 1];
};

static struct bytes debug_section(Dwarf *dwarf, const char *name)
{
	Elf_Data *data = dwarf ? section_bytes(dwarf_getelf(dwarf), name) : NULL;

	return data ? (struct bytes){ data->d_buf, data->d_size } : (struct bytes){ 0 };
}

static struct bytes slice(struct bytes whole, size_t start, size_t size)
{
	if (start >= whole.size)
		return (struct bytes){ 0 };
	return (struct bytes){ whole.start + start, MIN(size, whole.size - start) };
}

static uint32_t word_at(struct bytes whole, size_t at)
{
	uint32_t word = UINT32_MAX;

	if (slice(whole, at, sizeof(word)).size == sizeof(word))
		memcpy(&word, whole.start + at, sizeof(word));
	return word;
}

static struct needles *needles_for(struct bytes haystack)
{
	struct needles *needles = allocate(1, sizeof(*needles));

	for (size_t i = 0; i < haystack.size; i += haystack.size / SAMPLES | 1)
		needles->frequencies[haystack.start[i]]++;
	return needles;
}

static void add_needle(struct needles *needles, const void *bytes, size_t size)
{
	needles->too_many |= needles->count == MOST_NEEDLES || !size;
	if (needles->too_many)
		return;

	struct needle *needle = &needles->items[needles->count++];

	needle->size = MIN(size, LONGEST_NEEDLE);
	memcpy(needle->bytes, bytes, needle->size);
	for (size_t i = 0; i < needle->size; i++) {
		if (needles->frequencies[needle->bytes[i]] <
		    needles->frequencies[needle->bytes[needle->rarest]])
			needle->rarest = i;
	}
}

static const uint8_t *find_bytes(struct bytes haystack, const uint8_t *from, const char *text)
{
	const uint8_t *end = haystack.start + haystack.size;

	return from < end ? memmem(from, end - from, text, strlen(text)) : NULL;
}

/* Adds the offsets by which it may be known. A linker lets a string be the tail of another. */
static void add_string(struct needles *needles, struct bytes table, const char *text, bool is_path)
{
	const uint8_t *found = table.start;

	for (; !needles->too_many && (found = find_bytes(table, found, text)); found++) {
		uint32_t offset = found - table.start;
		size_t after = offset + strlen(text);

		if (after == table.size || (table.start[after] && table.start[after] != '<'))
			continue;
		add_needle(needles, &offset, sizeof(offset));
		while (is_path && offset && table.start[--offset] && found[-1] == '/')
			add_needle(needles, &offset, sizeof(offset));
	}
}

static bool holds_needle(struct bytes haystack, const struct needle *needle)
{
	if (!haystack.start || haystack.size < needle->size)
		return false;

	const uint8_t *at = haystack.start + needle->rarest;
	const uint8_t *end = at + haystack.size - needle->size + 1;

	for (; (at = memchr(at, needle->bytes[needle->rarest], end - at)); at++) {
		if (!memcmp(at - needle->rarest, needle->bytes, needle->size))
			return true;
	}
	return false;
}

static bool holds_any(struct bytes haystack, const struct needles *needles)
{
	for (size_t i = 0; i < needles->count; i++) {
		if (holds_needle(haystack, &needles->items[i]))
			return true;
	}
	return false;
}

/* After link-time optimisation or dwz, an entry's name may be in another unit. */
static bool units_borrow_names(Dwarf *dwarf)
{
	static const char links[][3] = { { DW_AT_abstract_origin, DW_FORM_ref_addr },
					 { DW_AT_specification, DW_FORM_ref_addr } };
	struct bytes table = debug_section(dwarf, ".debug_abbrev");

	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		for (const uint8_t *at = table.start; (at = find_bytes(table, at, links[i]));
		     at++) {
			/*
			 * After two zeros, these bytes are the number and tag of an abbreviation.
			 */
			if (at - table.start < 2 || at[-1] || at[-2])
				return true;
		}
	}
	return false;
}

/* The table through which DWARF 5's indexed forms reach their strings. */
static struct bytes string_offsets(Dwarf_Die *unit, struct bytes section)
{
	const size_t header_size = 8;
	Dwarf_Attribute attribute;
	Dwarf_Word base;

	if (!section.size ||
	    dwarf_formudata(dwarf_attr(unit, DW_AT_str_offsets_base, &attribute), &base))
		return (struct bytes){ 0 };
	return slice(section, base, word_at(section, base - header_size) ?: SIZE_MAX);
}

static struct bytes line_table_header(Dwarf_Die *unit, struct bytes section)
{
	Dwarf_Attribute attribute;
	Dwarf_Word start;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &start))
		return (struct bytes){ 0 };
	if (word_at(section, start) == UINT32_MAX)
		return slice(section, start, SIZE_MAX);

	size_t size_at = start + ((word_at(section, start + 4) & UINT16_MAX) < 5 ? 6 : 8);

	return slice(section, size_at + 4, word_at(section, size_at));
}

static struct units units_all(struct binary *binary)
{
	struct units units = { 0 };
	Dwarf_Die unit;

	for (Dwarf_CU *position = NULL; next_unit(binary_dwarf(binary), &position, &unit);)
		APPEND(units.items, units.count, unit);
	return units;
}

static void expand_units(struct units *units)
{
	for (size_t i = 0; i < units->count; i++)
		units->items[i] = split_unit_of(&units->items[i]);
}

/* The needles for some names, among units that share a table of strings. */
struct name_search {
	const char *const *names;
	size_t count;
	const uint8_t *strings;
	struct needles *needles;
};

static void prepare_needles(struct name_search *search, struct bytes entries, struct bytes strings)
{
	if (search->needles && search->strings == strings.start)
		return;
	free(search->needles);
	search->strings = strings.start;
	search->needles = needles_for(entries);
	for (size_t i = 0; i < search->count; i++) {
		add_needle(search->needles, search->names[i], strlen(search->names[i]));
		add_string(search->needles, strings, search->names[i], false);
	}
}

static bool may_name(const struct name_search *search, struct bytes entries, struct bytes offsets)
{
	return search->needles->too_many || holds_any(entries, search->needles) ||
	       holds_any(offsets, search->needles);
}

static struct bytes part_of(const struct split_parts *unit, enum split_part part)
{
	return (struct bytes){ unit->parts[part].next, cursor_left(&unit->parts[part]) };
}

static bool split_unit_may_name(struct name_search *search, const struct split_parts *unit)
{
	prepare_needles(search, part_of(unit, PART_INFO), part_of(unit, PART_STR));
	return may_name(search, part_of(unit, PART_INFO), part_of(unit, PART_STR_OFFSETS));
}

static void keep_naming(struct units *units, Dwarf *dwarf, struct name_search own)
{
	struct bytes entries = debug_section(dwarf, ".debug_info");
	struct bytes offsets = debug_section(dwarf, ".debug_str_offsets");
	struct name_search split = own;
	size_t kept = 0;

	prepare_needles(&own, entries, debug_section(dwarf, ".debug_str"));
	for (size_t i = 0; i < units->count; i++) {
		Dwarf_Die *unit = &units->items[i];
		const struct split_parts *parts = split_unit_parts(unit);
		size_t start = dwarf_dieoffset(unit);
		size_t end = i + 1 < units->count ? dwarf_dieoffset(unit + 1) : entries.size;

		if (parts ? split_unit_may_name(&split, parts)
			  : may_name(&own, slice(entries, start, end - start),
				     string_offsets(unit, offsets)))
			units->items[kept++] = *unit;
	}
	units->count = kept;
	free(own.needles);
	free(split.needles);
}

struct units units_naming(struct binary *binary, const char *const *names, size_t count)
{
	struct units units = units_all(binary);
	Dwarf *dwarf = binary_dwarf(binary);

	if (count && debug_section(dwarf, ".debug_info").size && !binary->shared_dwarf &&
	    !units_borrow_names(dwarf))
		keep_naming(&units, dwarf, (struct name_search){ names, count });
	expand_units(&units);
	return units;
}

struct units units_with_file(struct binary *binary, const char *file)
{
	struct units units = units_all(binary);
	struct bytes tables = debug_section(binary_dwarf(binary), ".debug_line");
	struct needles *needles = needles_for(tables);
	const char *name = basename(file);
	size_t kept = 0;

	add_needle(needles, name, strlen(name) + 1);
	add_string(needles, debug_section(binary_dwarf(binary), ".debug_line_str"), name, true);
	for (size_t i = 0; i < units.count; i++) {
		if (!tables.size || needles->too_many ||
		    holds_any(line_table_header(&units.items[i], tables), needles))
			units.items[kept++] = units.items[i];
	}
	units.count = kept;
	expand_units(&units);
	free(needles);
	return units;
}
