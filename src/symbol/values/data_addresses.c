/* Finds a binary's data at run time the way its code does: by distance, by its GOT, or by the
 * thread pointer. */
#include <string.h>
#include <sys/param.h>

#include "symbol/elf/relocations.h"
#include "symbol/values/call_frame.h"

#define THREAD_TABLE_STRIDE 16

static const struct term *read_slot(struct inspection *inspection, const struct relocation *slot)
{
	return term_load(&inspection->arena,
			 term_leaf(&inspection->arena, TERM_FILE_ADDRESS, slot->address),
			 inspection->word_size);
}

struct import {
	const struct arch *arch;
	const char *name;
};

static bool is_slot_for(const struct relocation *relocation, const void *key)
{
	const struct import *import = key;

	return (relocation->type == import->arch->address_relocation ||
		relocation->type == import->arch->thread_offset_relocation) &&
	       GELF_ST_TYPE(relocation->symbol.st_info) != STT_FUNC &&
	       !strcmp(relocation->name, import->name);
}

const struct term *imported_address(struct inspection *inspection, const char *symbol)
{
	struct arena *arena = &inspection->arena;
	struct relocation slot;

	if (inspection->in_kernel ||
	    !find_relocation(inspection->binary, is_slot_for,
			     &(struct import){ inspection->arch, symbol }, &slot))
		return NULL;
	if (slot.type == inspection->arch->address_relocation)
		return read_slot(inspection, &slot);
	return term_binary(arena, ARITH_ADD, term_leaf(arena, TERM_THREAD_POINTER, 0),
			   read_slot(inspection, &slot));
}

static bool is_per_cpu(struct inspection *inspection, uint64_t address)
{
	GElf_Shdr header = section_header(binary_elf(inspection->binary), ".data..percpu");

	return address - header.sh_addr < header.sh_size;
}

const struct term *data_address(struct inspection *inspection, uint64_t address)
{
	/* A module's sections are loaded apart, and the linker puts what it drops at 0. */
	if (!address || binary_header(inspection->binary)->e_type == ET_REL ||
	    (inspection->in_kernel && is_per_cpu(inspection, address)))
		return NULL;
	return term_leaf(&inspection->arena, TERM_FILE_ADDRESS, address);
}

static bool is_own_of_type(const struct relocation *relocation, const void *type)
{
	return relocation->type == *(const uint32_t *)type &&
	       (!*relocation->name || relocation->symbol.st_shndx != SHN_UNDEF);
}

static bool uses_glibc(Elf *elf)
{
	Elf_Data *names = section_bytes(elf, ".dynstr");

	return names && memmem(names->d_buf, names->d_size, "GLIBC_2", strlen("GLIBC_2"));
}

/* By glibc's table of each thread's blocks, whose length is just before it. */
static const struct term *dynamic_thread_block(struct inspection *inspection)
{
	struct arena *arena = &inspection->arena;
	const struct term *thread = term_leaf(arena, TERM_THREAD_POINTER, 0);
	const struct term *table = term_load(
		arena, term_apply(arena, ARITH_ADD, thread, inspection->arch->thread_table_offset),
		8);
	const struct term *length =
		term_load(arena, term_apply(arena, ARITH_ADD, table, -THREAD_TABLE_STRIDE), 8);
	struct relocation slot;

	if (!uses_glibc(binary_elf(inspection->binary)) ||
	    !find_relocation(inspection->binary, is_own_of_type,
			     &inspection->arch->thread_module_relocation, &slot))
		return NULL;

	const struct term *module = read_slot(inspection, &slot);
	const struct term *offset = term_apply(arena, ARITH_MULTIPLY, module, THREAD_TABLE_STRIDE);
	const struct term *block =
		term_load(arena, term_binary(arena, ARITH_ADD, table, offset), 8);

	/* A block that the thread has not used yet is 0 or -1. */
	block = term_select(arena, term_apply(arena, ARITH_LESS, block, 1), NULL, block);
	return term_select(arena, term_binary(arena, ARITH_BELOW, length, module), NULL, block);
}

/* From the thread pointer to the binary's thread-local data. */
static const struct term *thread_block_offset(struct inspection *inspection)
{
	struct relocation slot;
	GElf_Phdr segment;

	if (!binary_is_program(inspection->binary)) {
		if (!find_relocation(inspection->binary, is_own_of_type,
				     &inspection->arch->thread_offset_relocation, &slot))
			return NULL;
		return term_apply(&inspection->arena, ARITH_ADD, read_slot(inspection, &slot),
				  -(slot.symbol.st_value + slot.addend));
	}
	if (!segment_of_type(inspection->binary, PT_TLS, &segment))
		return NULL;

	uint64_t alignment = MAX(segment.p_align, 1),
		 control = inspection->arch->thread_control_size;

	return term_constant(
		&inspection->arena,
		control ? control + (segment.p_vaddr - control) % alignment
			: segment.p_vaddr - roundup(segment.p_vaddr + segment.p_memsz, alignment));
}

/* In split debug information, gcc gives the initial value's address in place of the offset. */
static const struct term *offset_in_block(struct inspection *inspection, const struct term *offset)
{
	GElf_Phdr segment;

	if (!term_is_constant(offset) || !segment_of_type(inspection->binary, PT_TLS, &segment) ||
	    offset->constant < segment.p_memsz)
		return offset;
	return offset->constant - segment.p_vaddr < segment.p_memsz
		       ? term_constant(&inspection->arena, offset->constant - segment.p_vaddr)
		       : NULL;
}

const struct term *thread_local_address(struct inspection *inspection, const struct term *offset)
{
	struct arena *arena = &inspection->arena;

	if (inspection->word_size != 8)
		return NULL;

	const struct term *block =
		term_binary(arena, ARITH_ADD, term_leaf(arena, TERM_THREAD_POINTER, 0),
			    thread_block_offset(inspection));

	return term_binary(arena, ARITH_ADD, block ?: dynamic_thread_block(inspection),
			   offset_in_block(inspection, offset));
}
