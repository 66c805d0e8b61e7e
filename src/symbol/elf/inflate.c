/*
 * Unpacks compressed debug sections before libdw would. That is most of the time of finding a
 * probe in libc: libdeflate on two threads is several times faster than libdw's zlib on one.
 */
#include <libdeflate.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <zstd.h>

#include "base/expansion.h"
#include "base/memory.h"
#include "symbol/elf/binary_state.h"

#define COMPRESSED_WITH_ZSTD 2
#define EXPANSION_RATIO 50		/* real debug information has about 4 */
#define SECTION_SIZE_LIMIT (1ULL << 40) /* so that no sum overflows */
#define HUGE_PAGE (2 << 20)
#define WORTH_A_THREAD (256 << 10)

struct packed_section {
	Elf_Scn *section;
	Elf_Data *data;
	GElf_Chdr header;
	size_t header_size;
	size_t offset; /* in the unpacked memory */
	bool unpacked;
};

struct unpacking {
	struct packed_section *sections; /* largest first */
	size_t count;
	size_t next;
	char *memory;
};

static bool unpack(const struct packed_section *packed, void *out)
{
	const char *in = (const char *)packed->data->d_buf + packed->header_size;
	size_t size = packed->data->d_size - packed->header_size, room = packed->header.ch_size;

	if (packed->header.ch_type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, room, in, size) == room;

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool ok = inflater && !libdeflate_zlib_decompress(inflater, in, size, out, room, NULL);

	libdeflate_free_decompressor(inflater);
	return ok;
}

static void *unpack_all(void *context)
{
	struct unpacking *work = context;

	for (size_t i; (i = __atomic_fetch_add(&work->next, 1, __ATOMIC_RELAXED)) < work->count;)
		work->sections[i].unpacked =
			unpack(&work->sections[i], work->memory + work->sections[i].offset);
	return NULL;
}

static int by_size(const void *left, const void *right)
{
	const struct packed_section *a = left, *b = right;

	return (a->header.ch_size < b->header.ch_size) - (a->header.ch_size > b->header.ch_size);
}

static size_t find_packed_sections(struct unpacking *work, Elf *elf)
{
	size_t total = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		struct packed_section packed = { section, .offset = total,
						 .header_size = gelf_fsize(elf, ELF_T_CHDR, 1,
									   EV_CURRENT) };

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
		    header.sh_type != SHT_PROGBITS || !gelf_getchdr(section, &packed.header) ||
		    !(packed.data = elf_getdata(section, NULL)))
			continue;
		APPEND(work->sections, work->count, packed);
		total += (packed.header.ch_size | 15) + 1;
	}
	if (work->count)
		qsort(work->sections, work->count, sizeof(struct packed_section), by_size);
	return total;
}

static void replace_contents(const struct packed_section *packed, void *bytes)
{
	GElf_Shdr header;

	gelf_getshdr(packed->section, &header);
	header.sh_flags &= ~SHF_COMPRESSED;
	header.sh_size = packed->header.ch_size;
	if (gelf_update_shdr(packed->section, &header))
		section_replace(packed->section, bytes, header.sh_size);
}

/* The older way to compress, in .zdebug sections, is "ZLIB" and a big-endian size. */
static uint64_t claimed_size(Elf_Scn *section)
{
	Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Chdr header;
	uint64_t size = 0;

	if (gelf_getchdr(section, &header))
		return header.ch_size;
	if (data && data->d_buf && data->d_size >= 12 && !memcmp(data->d_buf, "ZLIB", 4))
		memcpy(&size, (const char *)data->d_buf + 4, sizeof(size));
	return be64toh(size);
}

bool elf_is_bomb(Elf *elf)
{
	size_t file_size = 0, names = 0;
	uint64_t total = 0;
	GElf_Shdr header;

	elf_rawfile(elf, &file_size);
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    (header.sh_flags & SHF_COMPRESSED ||
		     strstr(elf_strptr(elf, names, header.sh_name) ?: "", ".zdebug")))
			total += MIN(claimed_size(section), SECTION_SIZE_LIMIT);
	}
	return file_size < least_packed_size(total, EXPANSION_RATIO);
}

void elf_file_inflate(struct elf_file *file)
{
	struct unpacking work = { 0 };
	size_t size = find_packed_sections(&work, file->elf);
	bool is_large = size > WORTH_A_THREAD;
	size_t room = is_large ? size + (size_t)2 * HUGE_PAGE : size;
	char *memory =
		size ? mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
		     : MAP_FAILED;
	pthread_t helper;

	if (memory == MAP_FAILED) {
		free(work.sections);
		return;
	}
	file->unpacked = memory;
	file->unpacked_size = room;
	work.memory = memory + (is_large ? -(uintptr_t)memory % HUGE_PAGE : 0);
	if (is_large)
		madvise(memory, room, MADV_HUGEPAGE);

	bool helped = is_large && !pthread_create(&helper, NULL, unpack_all, &work);

	unpack_all(&work);
	if (helped)
		pthread_join(helper, NULL);
	for (size_t i = 0; i < work.count; i++) {
		if (work.sections[i].unpacked)
			replace_contents(&work.sections[i], work.memory + work.sections[i].offset);
	}
	free(work.sections);
}
