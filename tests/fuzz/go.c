/* The one segment of a Go program, with its table. An input's last byte picks the machine. */
#include <stdlib.h>

#include "base/memory.h"
#include "fuzz.h"
#include "symbol/go/frames.h"
#include "symbol/go/functions.h"
#include "symbol/places/scopes.h"

#define SEGMENT_ADDRESS 0x1000

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	u8 bytes[];
};

static struct binary *binary_around(const u8 *bytes, size_t size, u16 machine)
{
	struct image *image = allocate(1, sizeof(*image) + size);
	struct error error;

	*image = (struct image){
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			      EV_CURRENT },
			    ET_EXEC,
			    machine,
			    EV_CURRENT,
			    .e_phoff = offsetof(struct image, segment),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1 },
		.segment = { PT_LOAD, PF_R | PF_W | PF_X, offsetof(struct image, bytes),
			     SEGMENT_ADDRESS, .p_filesz = size },
	};
	memcpy(image->bytes, bytes, size);

	struct binary *binary = binary_open_memory("image", image, sizeof(*image) + size, &error);

	require(binary, error.message);
	free(image);
	return binary;
}

static void examine(struct binary *binary, uint64_t address)
{
	struct source_frame frames[8];
	struct go_function function;

	free(go_unwind_rule_at(binary, address));
	frame_rule_at(binary, address);
	if (!go_function_at(binary, address, &function))
		return;

	size_t count = source_frames_at(binary, address, frames, ARRAY_SIZE(frames));

	REQUIRE(!count || !frames[count - 1].function ||
		!strcmp(frames[count - 1].function, function.name));
	REQUIRE(binary_symbol_at(binary, address));
	REQUIRE(go_after_stack_check(&function) >= function.start);
	REQUIRE(go_unrepeated_address(binary, address) < function.end);
	note_feature(go_function_abi(&function) + 2 * count);
}

static void run(const u8 *bytes, size_t size)
{
	static const u16 machines[] = { EM_X86_64, EM_AARCH64, EM_386 };

	if (!size--)
		return;

	struct binary *binary =
		binary_around(bytes, size, machines[bytes[size] % ARRAY_SIZE(machines)]);

	REQUIRE(!binary_is_go(binary) || !go_function_count(binary) != !go_table_problem(binary));
	for (uint64_t offset = 0; offset < 128; offset += 4)
		examine(binary, SEGMENT_ADDRESS + offset);
	binary_close(binary);
}

const struct target go_target = { "go", run, mutate_file };
