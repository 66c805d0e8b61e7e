/*
 * Every command of bpf, with attributes of every version. Only a map and a program of the test's
 * own reach the kernel.
 */
#include <linux/bpf.h>

#include "patterns.h"

#define COMMANDS 40
#define POINTER(address) ((uint64_t)(uintptr_t)(address))

static long command(int number, const void *attributes, size_t size)
{
	return CALL(SYS_bpf, DIRTY(number), attributes, DIRTY(size));
}

static void ask_about(int object, void *answer, uint32_t size)
{
	union bpf_attr question = { .info = { object, size, POINTER(answer) } };

	command(BPF_OBJ_GET_INFO_BY_FD, &question, sizeof(question.info));
}

static void use_real_objects(void)
{
	union bpf_attr array = { { BPF_MAP_TYPE_ARRAY, 4, 8, 3, .map_name = "array" } };
	int map = command(BPF_MAP_CREATE, &array, sizeof(array));
	struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV },
				   { .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				.insn_cnt = ARRAY_SIZE(code),
				.insns = POINTER(code),
				.license = POINTER("GPL"),
				.log_level = 1,
				.log_size = 1024,
				.log_buf = POINTER(edge_alloc(1024)) };
	int program = command(BPF_PROG_LOAD, memcpy(edge_alloc(168), &load, 128), 168);
	uint64_t room = POINTER(edge_alloc(256));
	union bpf_attr batch = { .batch = { 0, room, room + 8, room + 64, 8, map, 0, 0 } };
	struct bpf_prog_info details = { .xlated_prog_len = 64, .xlated_prog_insns = room };

	command(BPF_MAP_LOOKUP_BATCH, &batch, sizeof(batch.batch));
	ask_about(program, &details, sizeof(details));
	ask_about(program, patterned(300, PATTERN_ZEROS), 300);
	ask_about(map, patterned(300, PATTERN_ZEROS), 300);
	ask_about(0, &details, 8);

	FAKE_CALLS(SYS_bpf);
	for (int size = 0; size < 240; size += 4)
		ask_about(map, patterned(size, PATTERN_OFFSETS), size);
	for (int size = 3; size < 100; size += 7)
		ask_about(program, patterned(size, PATTERN_OFFSETS), size);
	ask_about(map, patterned(28, PATTERN_ONES), 28);

	details = (struct bpf_prog_info){
		.xlated_prog_len = 16, .xlated_prog_insns = room, .nr_map_ids = 2, .map_ids = room
	};
	FAIL_CALLS(EFAULT, SYS_bpf);
	ask_about(program, &details, sizeof(details));
	FAKE_CALLS(SYS_bpf);
	ask_about(program, &details, sizeof(details));
}

static void use_patterns(void)
{
	for (int number = 0; number < COMMANDS; number++) {
		int largest = number == BPF_PROG_LOAD ? 172 : number == BPF_MAP_CREATE ? 96 : 80;

		for (int size = 0; size <= largest; size += 4)
			command(number, patterned(size, PATTERN_OFFSETS), size);
		for (int size = 7; size < 40; size += 8)
			command(number, patterned(size, PATTERN_POINTERS), size);
		for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
			command(number, patterned(176, pattern), 176);
		command(number, patterned(1, PATTERN_ZEROS), 1);
	}
	command(BPF_MAP_FREEZE, patterned(4096, PATTERN_ONES), 4096);
	command(BPF_MAP_FREEZE, patterned(4097, PATTERN_ONES), 4097);
	command(BPF_MAP_FREEZE, NULL, 4);
}

static void use_types(void)
{
	for (uint32_t type = 0; type < 64; type++) {
		uint32_t *link = patterned(72, PATTERN_POINTERS);

		command(BPF_MAP_CREATE, &type, sizeof(type));
		command(BPF_PROG_LOAD, &type, sizeof(type));
		command(BPF_TASK_FD_QUERY, (uint32_t[8]){ [7] = type }, 32);
		command(BPF_PROG_QUERY, (uint32_t[]){ 1, type }, 8);
		link[2] = type;
		link[3] = type * 4;
		command(BPF_PROG_ATTACH, link, 32);
		command(BPF_PROG_DETACH, link, 32);
		command(BPF_LINK_CREATE, link, 72);
		link[5] = link[6] = link[8] = link[12] = 2;
		command(BPF_LINK_CREATE, link, 60);
	}
}

static void use_instructions(void)
{
	struct bpf_insn *code = edge_alloc(256 * sizeof(*code));
	union bpf_attr load = { .insn_cnt = 257, .insns = POINTER(code) };

	for (int i = 0; i < 256; i++)
		code[i] = (struct bpf_insn){ i, i % 16, i / 16, -i, -i };
	command(BPF_PROG_LOAD, &load, 24);
}

int main(void)
{
	use_real_objects();
	use_patterns();
	FAIL_CALLS(EPERM, SYS_bpf);
	command(BPF_MAP_CREATE, patterned(8, PATTERN_ZEROS), 9);
	command(BPF_PROG_QUERY, (uint64_t[]){ 0, 0, POINTER(""), 1 }, 32);
	use_types();
	use_instructions();
}
