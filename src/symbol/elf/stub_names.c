#include "symbol/elf/stub_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/elf/demangle.h"

#define STUB_SIZE 16
#define JUMP_THROUGH_SLOT "\xff\x25"
#define JUMP_SIZE 6

struct stub_names {
	struct binary *binary;
	bool as_perf;
	struct symbol found;
	char *text;
};

struct stub_names *stub_names_new(struct binary *binary, bool as_perf)
{
	struct stub_names *names = allocate(1, sizeof(*names));

	*names = (struct stub_names){ binary, as_perf };
	return names;
}

void stub_names_free(struct stub_names *names)
{
	if (names)
		free(names->text);
	free(names);
}

static bool is_in_section(Elf *elf, const char *name, uint64_t address, GElf_Shdr *header)
{
	Elf_Scn *section = section_named(elf, name);

	return section && gelf_getshdr(section, header) &&
	       address - header->sh_addr < header->sh_size;
}

/* By its slot; or, if that is 0, by its index. */
static bool find_relocation(Elf *elf, const char *table, uint64_t slot, int index, GElf_Rela *found)
{
	Elf_Scn *section = section_named(elf, table);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	for (int i = index; data && gelf_getrela(data, i, found); i++) {
		if (!slot || found->r_offset == slot)
			return true;
	}
	return false;
}

static const char *target_of(const struct stub_names *names, const GElf_Rela *relocation)
{
	Elf *elf = binary_elf(names->binary);
	Elf_Scn *table = section_named(elf, ".dynsym");
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info) && !names->as_perf) {
		const struct symbol *resolver =
			binary_symbol_at(names->binary, relocation->r_addend);

		return resolver ? resolver->name : NULL;
	}
	if (!table || !gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static bool find_by_jump(const struct stub_names *names, GElf_Rela *relocation)
{
	Elf *elf = binary_elf(names->binary);
	size_t size;
	const uint8_t *code = binary_bytes(names->binary, names->found.address, &size);
	const uint8_t *jump = code && size >= names->found.size
				      ? memmem(code, names->found.size - sizeof(int32_t),
					       JUMP_THROUGH_SLOT, strlen(JUMP_THROUGH_SLOT))
				      : NULL;
	int32_t distance;

	if (!jump)
		return false;
	memcpy(&distance, jump + strlen(JUMP_THROUGH_SLOT), sizeof(distance));

	uint64_t slot = names->found.address + (jump - code) + JUMP_SIZE + distance;

	return slot && (find_relocation(elf, ".rela.plt", slot, 0, relocation) ||
			find_relocation(elf, ".rela.dyn", slot, 0, relocation));
}

const struct symbol *stub_name_at(struct stub_names *names, uint64_t address)
{
	Elf *elf = binary_elf(names->binary);
	GElf_Rela relocation;
	GElf_Shdr section;

	if (!is_in_section(elf, ".plt", address, &section) &&
	    (names->as_perf || (!is_in_section(elf, ".plt.sec", address, &section) &&
				!is_in_section(elf, ".plt.got", address, &section))))
		return NULL;

	uint64_t size = section.sh_entsize == STUB_SIZE / 2 ? STUB_SIZE / 2 : STUB_SIZE;
	uint64_t index = (address - section.sh_addr) / size;

	names->found =
		(struct symbol){ NULL, section.sh_addr + index * size, size, STT_FUNC, STB_GLOBAL };
	if (names->as_perf
		    ? !index || !find_relocation(elf, ".rela.plt", 0, (int)index - 1, &relocation)
		    : !find_by_jump(names, &relocation))
		return NULL;

	const char *target = target_of(names, &relocation);

	if (!target)
		return NULL;

	char *plain = demangle(target, false);

	free(names->text);
	names->found.name = names->text = format_string("%s@plt", plain);
	free(plain);
	return &names->found;
}
