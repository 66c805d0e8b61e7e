#include "symbol/elf/relocations.h"

/* Without an addend, as on i386, the slot holds it. */
static bool read_entry(const struct binary *binary, Elf_Data *table, int index, GElf_Rela *entry)
{
	GElf_Rel plain;

	if (table->d_type != ELF_T_REL)
		return gelf_getrela(table, index, entry);
	if (!gelf_getrel(table, index, &plain))
		return false;
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info };
	if (!GELF_R_SYM(plain.r_info))
		binary_read(binary, plain.r_offset, &entry->r_addend,
			    binary_arch(binary)->word_size);
	return true;
}

bool find_relocation(const struct binary *binary, relocation_test *test, const void *key,
		     struct relocation *found)
{
	Elf *elf = binary_elf(binary);
	GElf_Shdr header, symbol_header;
	GElf_Rela entry;
	size_t index = 0;

	/* Backwards, as the PLT's are few, come last, and are asked for most. */
	for (elf_getshdrnum(elf, &index); index--;) {
		if (!gelf_getshdr(elf_getscn(elf, index), &header) ||
		    !(header.sh_flags & SHF_ALLOC) ||
		    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) ||
		    !gelf_getshdr(elf_getscn(elf, header.sh_link), &symbol_header))
			continue;

		Elf_Data *table = elf_getdata(elf_getscn(elf, index), NULL);
		Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);

		for (int i = 0; table && read_entry(binary, table, i, &entry); i++) {
			*found = (struct relocation){ entry.r_offset, GELF_R_TYPE(entry.r_info),
						      entry.r_addend, .name = "" };
			if (GELF_R_SYM(entry.r_info))
				found->name = gelf_getsym(symbols, GELF_R_SYM(entry.r_info),
							  &found->symbol)
						      ? elf_strptr(elf, symbol_header.sh_link,
								   found->symbol.st_name)
						      : NULL;
			if (found->name && test(found, key))
				return true;
		}
	}
	return false;
}
