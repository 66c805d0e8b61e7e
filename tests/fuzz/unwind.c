/*
 * Bytes that are both an .eh_frame and machine code, and a stack that is unwound by each. An
 * input's last byte picks the machine.
 */
#include "symbol/unwind/unwind.h"

#include <stdlib.h>

#include "base/memory.h"
#include "fuzz.h"

#define TABLE_ADDRESS 0x2000
#define CODE_SIZE 256
#define STACK_ADDRESS 0x70000
#define SECTION_NAMES "\0.shstrtab\0.eh_frame"

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[3];
	char names[24];
	u8 table[];
};

static struct binary *binary_around(const u8 *table, size_t size, u16 machine)
{
	struct image *image = allocate(1, sizeof(*image) + size);
	struct error error;

	*image = (struct image){
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			      EV_CURRENT },
			    ET_DYN,
			    machine,
			    EV_CURRENT,
			    .e_phoff = offsetof(struct image, segment),
			    .e_shoff = offsetof(struct image, sections),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = ARRAY_SIZE(image->sections),
			    .e_shstrndx = 1 },
		.segment = { PT_LOAD, PF_R | PF_X, offsetof(struct image, table),
			     .p_filesz = size },
		.sections = { [1] = { 1, SHT_STRTAB, .sh_offset = offsetof(struct image, names),
				      sizeof(SECTION_NAMES) },
			      { sizeof("\0.shstrtab"), SHT_PROGBITS, SHF_ALLOC, TABLE_ADDRESS,
				offsetof(struct image, table), size } },
		.names = SECTION_NAMES,
	};
	memcpy(image->table, table, size);

	struct binary *binary = binary_open_memory("image", image, sizeof(*image) + size, &error);

	require(binary, error.message);
	free(image);
	return binary;
}

static void unwind_with(const struct unwind_rule *rule, u16 machine)
{
	u64 words[64];
	struct stack_chunk chunks[] = {
		{ STACK_ADDRESS, sizeof(words), (const u8 *)words },
		{ -16ULL, 20, (const u8 *)words + sizeof(words) - 20 },
	};
	struct unwinder unwinder = { arch_of_elf(machine), true, .chunks = chunks,
				     .chunk_count = ARRAY_SIZE(chunks) };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = STACK_ADDRESS + 8 * (i + 3);
	memcpy(unwinder.registers, words, sizeof(unwinder.registers));
	for (int frame = 0; frame < 3 && unwind_by_rule(&unwinder, rule) == UNWIND_STEPPED; frame++)
		;
	rule_shows_frame_record(unwinder.arch, rule);
	unwinder_has_saved_link(&unwinder);
	unwind_by_frame_pointer(&unwinder);
	unwind_by_rule(&unwinder, rule);
	unwind_leaf(&unwinder);
}

static void run(const u8 *bytes, size_t size)
{
	static const u16 machines[] = { EM_X86_64, EM_AARCH64, EM_386 };

	if (!size--)
		return;

	u16 machine = machines[bytes[size] % ARRAY_SIZE(machines)];
	struct binary *binary = binary_around(bytes, size, machine);

	for (u64 address = 0; address < CODE_SIZE; address += 4 + address / 2) {
		struct unwind_rule *rules[] = {
			unwind_rule_at(binary, address),
			unwind_rule_from_flow(binary, address & ~3ULL, false),
			unwind_rule_from_flow(binary, address & ~3ULL, true)
		};

		for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
			if (rules[i])
				unwind_with(rules[i], machine);
			free(rules[i]);
		}
		unwind_row_is_stale(binary, address);
	}
	binary_close(binary);
}

const struct target unwind_target = { "unwind", run, mutate_file };
