/* Finds a binary's data at run time the way its code does: by distance, by its GOT, or by the
 * thread pointer. */
#include <string.h>
#include <sys/param.h>

#include "symbol/values/call_frame.h"

#define THREAD_TABLE_STRIDE 16
#define ARM64_CONTROL_BLOCK_SIZE 16

struct relocation {
	uint64_t address;
	uint32_t type; /* as x86-64 numbers its like */
	int64_t addend;
	GElf_Sym symbol;
	const char *name;
};

typedef bool relocation_test(const struct relocation *relocation, const char *name);

static uint32_t common_type(uint32_t type)
{
	switch (type) {
	case R_AARCH64_GLOB_DAT:
		return R_X86_64_GLOB_DAT;
	case R_AARCH64_TLS_TPREL:
		return R_X86_64_TPOFF64;
	case R_AARCH64_TLS_DTPMOD:
		return R_X86_64_DTPMOD64;
	default:
		return type;
	}
}

static bool search_section(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
			   relocation_test *test, const char *name, struct relocation *found)
{
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	Elf_Data *data = elf_getdata(section, NULL), *symbol_data = elf_getdata(symbols, NULL);
	GElf_Shdr symbol_header;
	GElf_Rela item = { 0 };
	GElf_Rel plain;

	if (!data || !symbol_data || !gelf_getshdr(symbols, &symbol_header))
		return false;
	for (int i = 0;; i++) {
		if (header->sh_type == SHT_REL && gelf_getrel(data, i, &plain))
			item = (GElf_Rela){ plain.r_offset, plain.r_info };
		else if (header->sh_type == SHT_REL || !gelf_getrela(data, i, &item))
			return false;
		*found = (struct relocation){ item.r_offset, common_type(GELF_R_TYPE(item.r_info)),
					      item.r_addend };
		if (!gelf_getsym(symbol_data, GELF_R_SYM(item.r_info), &found->symbol))
			continue;
		found->name = elf_strptr(elf, symbol_header.sh_link, found->symbol.st_name);
		if (found->name && test(found, name))
			return true;
	}
}

static bool find_relocation(struct inspection *inspection, relocation_test *test, const char *name,
			    struct relocation *found)
{
	Elf *elf = binary_elf(inspection->binary);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
		    search_section(elf, section, &header, test, name, found))
			return true;
	}
	return false;
}

static const struct term *read_slot(struct inspection *inspection, const struct relocation *slot)
{
	return term_load(&inspection->arena,
			 term_leaf(&inspection->arena, TERM_FILE_ADDRESS, slot->address),
			 inspection->word_size);
}

/* i386 has the same number for R_386_GLOB_DAT. */
static bool is_slot_for(const struct relocation *relocation, const char *name)
{
	return (relocation->type == R_X86_64_GLOB_DAT || relocation->type == R_X86_64_TPOFF64) &&
	       GELF_ST_TYPE(relocation->symbol.st_info) != STT_FUNC &&
	       !strcmp(relocation->name, name);
}

const struct term *imported_address(struct inspection *inspection, const char *symbol)
{
	struct arena *arena = &inspection->arena;
	struct relocation slot;

	if (inspection->in_kernel || !find_relocation(inspection, is_slot_for, symbol, &slot))
		return NULL;
	if (slot.type == R_X86_64_GLOB_DAT)
		return read_slot(inspection, &slot);
	return term_binary(arena, TERM_ADD, term_leaf(arena, TERM_THREAD_POINTER, 0),
			   read_slot(inspection, &slot));
}

static bool is_per_cpu(struct inspection *inspection, uint64_t address)
{
	GElf_Shdr header;

	return gelf_getshdr(section_named(binary_elf(inspection->binary), ".data..percpu"),
			    &header) &&
	       address - header.sh_addr < header.sh_size;
}

const struct term *data_address(struct inspection *inspection, uint64_t address)
{
	/* A module's sections are loaded apart, and the linker puts what it drops at 0. */
	if (!address || binary_header(inspection->binary)->e_type == ET_REL ||
	    (inspection->in_kernel && is_per_cpu(inspection, address)))
		return NULL;
	return term_leaf(&inspection->arena, TERM_FILE_ADDRESS, address);
}

static bool is_own_thread_offset(const struct relocation *relocation, const char *name)
{
	return relocation->type == R_X86_64_TPOFF64 &&
	       (!*relocation->name || relocation->symbol.st_shndx != SHN_UNDEF);
}

static bool is_program(Elf *elf, const GElf_Ehdr *header)
{
	Elf_Data *data = elf_getdata(section_named(elf, ".dynamic"), NULL);
	GElf_Dyn item;

	for (int i = 0; data && gelf_getdyn(data, i, &item); i++) {
		if (item.d_tag == DT_DEBUG ||
		    (item.d_tag == DT_FLAGS_1 && item.d_un.d_val & DF_1_PIE))
			return true;
	}
	return header->e_type == ET_EXEC;
}

static bool is_own_module_number(const struct relocation *relocation, const char *name)
{
	return relocation->type == R_X86_64_DTPMOD64 &&
	       (!*relocation->name || relocation->symbol.st_shndx != SHN_UNDEF);
}

static bool uses_glibc(Elf *elf)
{
	Elf_Data *names = elf_getdata(section_named(elf, ".dynstr"), NULL);

	return names && names->d_buf &&
	       memmem(names->d_buf, names->d_size, "GLIBC_2", strlen("GLIBC_2"));
}

/* By glibc's table of each thread's blocks, whose length is just before it. */
static const struct term *dynamic_thread_block(struct inspection *inspection)
{
	struct arena *arena = &inspection->arena;
	const struct term *thread = term_leaf(arena, TERM_THREAD_POINTER, 0);
	const struct term *table = term_load(
		arena, term_apply(arena, TERM_ADD, thread, inspection->is_arm64 ? 0 : 8), 8);
	const struct term *length =
		term_load(arena, term_apply(arena, TERM_ADD, table, -THREAD_TABLE_STRIDE), 8);
	struct relocation slot;

	if (!uses_glibc(binary_elf(inspection->binary)) ||
	    !find_relocation(inspection, is_own_module_number, NULL, &slot))
		return NULL;

	const struct term *module = read_slot(inspection, &slot);
	const struct term *offset = term_apply(arena, TERM_MULTIPLY, module, THREAD_TABLE_STRIDE);
	const struct term *block = term_load(arena, term_binary(arena, TERM_ADD, table, offset), 8);

	/* A block that the thread has not used yet is 0 or -1. */
	block = term_select(arena, term_apply(arena, TERM_LESS, block, 1), NULL, block);
	return term_select(arena, term_binary(arena, TERM_BELOW, length, module), NULL, block);
}

/* From the thread pointer to the binary's thread-local data. */
static const struct term *thread_block_offset(struct inspection *inspection)
{
	Elf *elf = binary_elf(inspection->binary);
	struct relocation slot;
	GElf_Phdr segment;

	if (!is_program(elf, binary_header(inspection->binary))) {
		if (!find_relocation(inspection, is_own_thread_offset, NULL, &slot))
			return NULL;
		return term_apply(&inspection->arena, TERM_ADD, read_slot(inspection, &slot),
				  -(slot.symbol.st_value + slot.addend));
	}
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t alignment = MAX(segment.p_align, 1);

		if (segment.p_type == PT_TLS && inspection->is_arm64)
			return term_constant(&inspection->arena,
					     ARM64_CONTROL_BLOCK_SIZE +
						     (segment.p_vaddr - ARM64_CONTROL_BLOCK_SIZE) %
							     alignment);
		if (segment.p_type == PT_TLS)
			return term_constant(
				&inspection->arena,
				segment.p_vaddr -
					roundup(segment.p_vaddr + segment.p_memsz, alignment));
	}
	return NULL;
}

/* In split debug information, gcc gives the initial value's address in place of the offset. */
static const struct term *offset_in_block(struct inspection *inspection, const struct term *offset)
{
	GElf_Phdr segment;

	for (int i = 0;
	     term_is_constant(offset) && gelf_getphdr(binary_elf(inspection->binary), i, &segment);
	     i++) {
		if (segment.p_type != PT_TLS || offset->constant < segment.p_memsz)
			continue;
		return offset->constant - segment.p_vaddr < segment.p_memsz
			       ? term_constant(&inspection->arena,
					       offset->constant - segment.p_vaddr)
			       : NULL;
	}
	return offset;
}

const struct term *thread_local_address(struct inspection *inspection, const struct term *offset)
{
	struct arena *arena = &inspection->arena;

	if (inspection->word_size != 8)
		return NULL;

	const struct term *block =
		term_binary(arena, TERM_ADD, term_leaf(arena, TERM_THREAD_POINTER, 0),
			    thread_block_offset(inspection));

	return term_binary(arena, TERM_ADD, block ?: dynamic_thread_block(inspection),
			   offset_in_block(inspection, offset));
}
