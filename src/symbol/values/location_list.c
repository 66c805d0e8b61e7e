/*
 * Picks a variable's location for one address. Optimised code can pass through several states of
 * the source at one address. gcc numbers these "views", and gives them ranges without length.
 */
#include <string.h>
#include <sys/param.h>

#include "symbol/code/machine_code.h"
#include "symbol/cursor.h"
#include "symbol/values/call_frame.h"

static struct cursor views_of(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Half version;
	uint8_t type, offset_size;

	if (!dwarf_attr(entry, DW_AT_GNU_locviews, &attribute) ||
	    attribute.form != DW_FORM_sec_offset ||
	    dwarf_cu_info(entry->cu, &version, &type, NULL, NULL, NULL, NULL, &offset_size) != 0)
		return (struct cursor){ 0 };

	Elf_Data *data = dwarf_section(dwarf_cu_getdwarf(entry->cu),
				       version < 5 ? ".debug_loc" : ".debug_loclists");
	Dwarf_Word offset;

	if (!data || dwarf_formudata(&attribute, &offset) != 0)
		return (struct cursor){ 0 };
	/* In a split unit, it counts from the end of the section's header. */
	if (version >= 5 && type == DW_UT_split_compile)
		offset += offset_size == sizeof(uint64_t) ? 20 : 12;
	if (offset >= data->d_size)
		return (struct cursor){ 0 };
	return cursor_over((char *)data->d_buf + offset, data->d_size - offset);
}

/* LLVM begins its lists after the hint with which a function may start, such as arm64's bti. */
static bool starts_after_landing(const struct call_frame *frame, uint64_t start)
{
	struct instruction first;

	return frame->address == frame->entry &&
	       instruction_at(frame->inspection->binary, frame->entry, &first) && first.is_hint &&
	       start == frame->entry + first.length;
}

/* Go writes blocks, which libdw refuses since DWARF 4. A short one is encoded like an exprloc. */
bool location_attribute(Dwarf_Die *entry, unsigned int name, Dwarf_Attribute *attribute)
{
	Dwarf_Block block;

	if (!dwarf_attr(entry, name, attribute))
		return false;
	if (attribute->form == DW_FORM_block1 && dwarf_formblock(attribute, &block) == 0 &&
	    block.length <= INT8_MAX)
		attribute->form = DW_FORM_exprloc;
	return true;
}

struct operations location_operations(const struct call_frame *frame, Dwarf_Die *entry,
				      Dwarf_Attribute *attribute)
{
	struct operations covering = { 0 }, in_view = { 0 }, item;
	struct cursor views = views_of(entry);
	uint64_t address = frame->address;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_getlocations(attribute, next, &base, &start, &end,
							    &item.ops, &item.count)) > 0;) {
		bool has_views = views.next;
		int64_t first_view = (int64_t)cursor_leb128(&views),
			end_view = (int64_t)cursor_leb128(&views);

		if ((start <= address || starts_after_landing(frame, start)) && address < end &&
		    !covering.ops)
			covering = item;
		if (frame->view < 0 || in_view.ops || address < start || address > end)
			continue;
		if (has_views ? (start < address || first_view <= frame->view) &&
					(address < end || frame->view < end_view)
			      : start == end && address == frame->entry)
			in_view = item;
	}
	return in_view.ops && (frame->exact_view || !covering.ops) ? in_view : covering;
}

uint64_t size_in_register(const struct call_frame *frame, uint64_t address, unsigned int number)
{
	struct call_frame there = { .inspection = frame->inspection,
				    .address = address,
				    .view = -1 };
	Dwarf_Attribute attribute;
	uint64_t size = 0;
	Dwarf_Die child;

	for (size_t i = 0; number < FIRST_VECTOR && frame->scopes && i + 1 < frame->scopes->count;
	     i++) {
		FOR_EACH_CHILD (&child, &frame->scopes->entries[i]) {
			if (!dwarf_attr(&child, DW_AT_location, &attribute))
				continue;

			struct operations choice = location_operations(&there, &child, &attribute);

			if (choice.count == 1 &&
			    register_operated(frame->inspection, choice.ops) == number)
				size = MAX(size, dwarf_type_of(frame->inspection, &child)->size);
		}
	}
	return size;
}

struct location constant_location(struct inspection *inspection, Dwarf_Die *entry,
				  Dwarf_Attribute *attribute)
{
	struct arena *arena = &inspection->arena;
	const struct data_type *type = dwarf_type_of(inspection, entry);
	const char *text = dwarf_formstring(attribute);
	Dwarf_Block block;
	uint64_t value;

	if (text) {
		struct location bytes = location_of_bytes(arena, text, strlen(text) + 1);

		return type->kind == DATA_POINTER ? location_pointing_to(arena, bytes) : bytes;
	}
	if (dwarf_formblock(attribute, &block) == 0)
		return location_of_bytes(arena, block.data, block.length);
	if (!attribute_constant(attribute, &value))
		return (struct location){ 0 };

	bool negative = attribute->form == DW_FORM_sdata && (int64_t)value < 0;

	return location_of_halves(arena, term_constant(arena, value),
				  data_type_is_integral(type) ? term_constant(arena, -negative)
							      : NULL);
}
