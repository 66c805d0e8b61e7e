#include "symbol/elf/missing_sections.h"

#include <dwarf.h>
#include <gelf.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/cursor.h"

#define MOST_SEGMENTS 64

/* The indexes of those that others link to. */
enum {
	NAMES = 1,
	STRINGS,
	SYMBOLS
};

struct description {
	Elf *elf;
	struct cursor file;
	Elf_Data *dynamic;
	GElf_Shdr *sections;
	size_t count;
	struct buffer names;
};

/* To the end of their segment; none if the address is in none. */
static struct cursor bytes_at(const struct description *work, u64 address)
{
	GElf_Phdr segment;

	for (int i = 0; address && gelf_getphdr(work->elf, i, &segment); i++) {
		struct cursor file = work->file;
		u64 distance = address - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || distance >= segment.p_filesz)
			continue;
		cursor_take(&file, segment.p_offset + distance, 1);
		return cursor_over(file.next, MIN(cursor_left(&file), segment.p_filesz - distance));
	}
	return cursor_over(work->file.next, 0);
}

static u64 dynamic_value(const struct description *work, GElf_Sxword tag)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(work->dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	}
	return 0;
}

static GElf_Shdr *add_section(struct description *work, const char *name, u32 type, u64 address,
			      u64 size, u32 link)
{
	struct cursor bytes = bytes_at(work, address);

	APPEND(work->sections, work->count,
	       ((GElf_Shdr){ work->names.size, type, SHF_ALLOC, address,
			     bytes.next - work->file.next, MIN(size, cursor_left(&bytes)), link,
			     .sh_addralign = 1 }));
	buffer_add(&work->names, name, strlen(name) + 1);
	return &work->sections[work->count - 1];
}

/* Only the hash tables tell. GNU's has chains of symbols, in order, each ending in an odd hash. */
static u64 count_symbols(const struct description *work)
{
	struct cursor old = bytes_at(work, dynamic_value(work, DT_HASH));
	struct cursor table = bytes_at(work, dynamic_value(work, DT_GNU_HASH));
	u32 bucket_count = cursor_u32(&table), first = cursor_u32(&table);
	u32 filter_size = cursor_u32(&table), last = 0;

	if (cursor_take(&old, 1, sizeof(u32)))
		return cursor_u32(&old);
	cursor_u32(&table);
	cursor_take(&table, filter_size, gelf_fsize(work->elf, ELF_T_ADDR, 1, EV_CURRENT));
	for (struct cursor buckets = cursor_part(&table, (u64)bucket_count * sizeof(u32));
	     cursor_left(&buckets);) {
		u32 start = cursor_u32(&buckets);

		last = MAX(last, start);
	}
	if (last < first)
		return first;
	cursor_take(&table, last - first, sizeof(u32));
	while (!(cursor_u32(&table) & 1) && !table.overrun)
		last++;
	return (u64)last + 1;
}

static void add_dynamic_sections(struct description *work)
{
	u64 symbols = count_symbols(work);
	u32 plt_type = dynamic_value(work, DT_PLTREL) == DT_REL ? SHT_REL : SHT_RELA;
	const struct {
		const char *name;
		u32 type, tag;
		u64 size;
		u32 link;
	} known[] = {
		{ ".dynstr", SHT_STRTAB, DT_STRTAB, dynamic_value(work, DT_STRSZ) },
		{ ".dynsym", SHT_DYNSYM, DT_SYMTAB,
		  gelf_fsize(work->elf, ELF_T_SYM, symbols, EV_CURRENT), STRINGS },
		{ ".gnu.version", SHT_GNU_versym, DT_VERSYM, symbols * sizeof(u16), SYMBOLS },
		{ ".gnu.version_d", SHT_GNU_verdef, DT_VERDEF, UINT64_MAX, STRINGS },
		{ ".rela.dyn", SHT_RELA, DT_RELA, dynamic_value(work, DT_RELASZ), SYMBOLS },
		{ ".rel.dyn", SHT_REL, DT_REL, dynamic_value(work, DT_RELSZ), SYMBOLS },
		{ ".rela.plt", plt_type, DT_JMPREL, dynamic_value(work, DT_PLTRELSZ), SYMBOLS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		add_section(work, known[i].name, known[i].type, dynamic_value(work, known[i].tag),
			    known[i].size, known[i].link);
}

/* Linkers point to the table in only one way. */
static void add_unwind_tables(struct description *work, const GElf_Phdr *segment)
{
	struct cursor header = bytes_at(work, segment->p_vaddr);
	u8 encoding = cursor_u32(&header) >> 8;

	add_section(work, ".eh_frame_hdr", SHT_PROGBITS, segment->p_vaddr, segment->p_filesz, 0);
	if (encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		add_section(work, ".eh_frame", SHT_PROGBITS,
			    segment->p_vaddr + sizeof(u32) + (s32)cursor_u32(&header), UINT64_MAX,
			    0);
}

static void add_segment(struct description *work, const GElf_Phdr *segment)
{
	u64 start = segment->p_vaddr, size = segment->p_filesz;

	if (segment->p_type == PT_DYNAMIC)
		add_section(work, ".dynamic", SHT_DYNAMIC, start, size, STRINGS);
	else if (segment->p_type == PT_NOTE)
		add_section(work, ".note", SHT_NOTE, start, size, 0)->sh_addralign =
			segment->p_align;
	else if (segment->p_type == PT_GNU_EH_FRAME)
		add_unwind_tables(work, segment);
	else if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && size)
		add_section(work, ".text", SHT_PROGBITS, start + !start, size - !start, 0)
			->sh_flags |= SHF_EXECINSTR;
}

size_t describe_missing_sections(struct buffer *table, Elf *elf, uint64_t offset)
{
	struct description work = { elf };
	size_t size = 0;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr segment;

	work.file = cursor_over(file, size);
	for (int i = 0; !work.dynamic && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_DYNAMIC)
			work.dynamic = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
							    segment.p_filesz, ELF_T_DYN);
	}
	*add_section(&work, "", SHT_NULL, 0, 0, 0) = (GElf_Shdr){ 0 };
	add_section(&work, ".shstrtab", SHT_STRTAB, 0, 0, 0);
	add_dynamic_sections(&work);
	for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		add_segment(&work, &segment);
	work.sections[NAMES].sh_offset =
		offset + gelf_fsize(elf, ELF_T_SHDR, work.count, EV_CURRENT);
	work.sections[NAMES].sh_size = work.names.size;
	for (size_t i = 0; i < work.count; i++)
		add_section_header(table, gelf_getclass(elf), work.sections[i]);
	buffer_add(table, work.names.bytes, work.names.size);
	buffer_free(&work.names);
	free(work.sections);
	return work.count;
}

void add_section_header(struct buffer *table, int class, Elf64_Shdr wide)
{
	Elf32_Shdr narrow = { wide.sh_name,	wide.sh_type, wide.sh_flags, wide.sh_addr,
			      wide.sh_offset,	wide.sh_size, wide.sh_link,  0,
			      wide.sh_addralign };

	if (class == ELFCLASS32)
		buffer_add(table, &narrow, sizeof(narrow));
	else
		buffer_add(table, &wide, sizeof(wide));
}
