/*
 * What spoor knows of a processor's binaries and stacks. Every build has all processors, so any
 * file reads anywhere. To add one, fill in a struct arch in a new folder, and list it in arch.c.
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

#include "abi/point_steps.h"
#include "abi/stack.h"

/* A register's number is an enum point_register, or FIRST_VECTOR plus that of a vector register. */
enum {
	STACK_POINTER = POINT_RSP,
	FRAME_POINTER = POINT_RBP,
	PROGRAM_COUNTER = POINT_RIP,
	FIRST_VECTOR = 64,
	NO_REGISTER = FIRST_VECTOR + 32,
};

_Static_assert(POINT_X0 + 31 <= FIRST_VECTOR, "the two kinds of register must not meet");

typedef unsigned __int128 register_set __attribute__((aligned(8)));
#define REGISTER_BIT(number) ((register_set)1 << (number))

struct argument_places;
struct binary;
struct code_range;
struct flat_type;
struct instruction;
struct jump_table;
struct micro_ops;
struct usdt_operand;

/* For conventions that differ from C's: Go's, and Rust's as LLVM implements it. */
struct call_registers {
	register_set arguments; /* of C, with `result_address` */
	u8 go_integers[16];
	u8 go_integer_count;
	u8 go_float_count;
	u8 goroutine;
	u8 results[2];
	u8 result_address; /* at the entry, where a large result is to go */
};

struct arch {
	const char *uname; /* an extended glob */
	u16 elf_machine;
	u8 abi;
	u8 word_size;
	const char *library_folder; /* if spoor runs on it */
	bool has_mapping_symbols;   /* $x and $d, which mark where code and data begin */
	bool long_double_is_quad;

	/* Registers. The first two may return NO_REGISTER. */
	unsigned int (*register_of_dwarf)(uint64_t number);
	unsigned int (*register_named)(const char *name, uint64_t *size); /* 0 for all of it */
	const char *register_names;					  /* for messages */
	const char *result_register;
	register_set preserved_registers;	  /* by a call */
	u32 (*vector_offset)(unsigned int index); /* from POINT_VECTORS */
	bool saves_thread_pointer_with_vectors;

	/* Machine code; see symbol/code/machine_code.h. */
	bool (*decode)(const struct binary *binary, uint64_t address,
		       struct instruction *instruction);
	struct effect (*effect_at)(const struct binary *binary, uint64_t address);
	struct probe_verdict (*judge_probe)(struct binary *binary, uint64_t address,
					    bool keeps_vectors);
	/* The return address of the first direct call of `target` in some code, or 0. */
	uint64_t (*find_call)(const u8 *code, struct code_range range, uint64_t target);
	/* From the addresses of an indirect jump and of what ran before it, last first. */
	bool (*find_jump_table)(const struct binary *binary, const uint64_t *trail, size_t count,
				struct jump_table *table);
	u8 call_size;
	u8 static_branch_sizes; /* a bit for each length of the nops that the kernel patches */
	bool has_return_probes;
	/* From the start-up code of a stripped program, or 0. May be NULL. */
	uint64_t (*find_main)(const struct binary *binary);
	enum usdt_form (*parse_usdt_operand)(const char *text, struct usdt_operand *operand);

	/* Dynamic linking. */
	struct code_range (*stub_around)(const struct binary *binary, const Elf64_Shdr *plt,
					 uint64_t address);
	u32 address_relocation;
	u32 thread_offset_relocation;
	u32 thread_module_relocation;
	u8 thread_control_size; /* before the program's thread-local data; 0 if that lies below */
	u8 thread_table_offset; /* from the thread pointer to glibc's pointer to its table */

	/* The calling convention; see symbol/values/calling_convention.h. */
	struct location (*place_argument)(struct argument_places *places,
					  const struct flat_type *type);
	/* Also takes from `places` any hidden argument that says where the result goes. */
	struct location (*place_result)(struct argument_places *places,
					const struct flat_type *type);
	u8 argument_register_count;
	const struct call_registers *call_registers; /* NULL if all is on the stack */

	/* Unwinding, with DWARF's numbers for registers. */
	u8 dwarf_stack_pointer;
	u8 dwarf_frame_pointer;
	u8 dwarf_return_address;
	u32 dwarf_preserved;	/* a bit for each register that a call keeps */
	bool has_link_register; /* else a call pushes the return address */
	bool takes_frame_hints;
	u64 signature_bits; /* of a return address */
	u64 code_segment;   /* in its struct user_registers */
	void (*load_registers)(const struct user_registers *from, uint64_t *to);
	/* From a sample's, as <asm/perf_regs.h> numbers them. `to` has the sample's ip. */
	void (*take_perf_registers)(const u64 *from, bool is_32_bit, struct user_registers *to);
	/* For code that the tables describe wrongly or not at all; else NULL. May be NULL. */
	struct unwind_rule *(*rule_from_code)(const struct binary *binary, uint64_t address);
	bool (*micro_ops_at)(const struct binary *binary, uint64_t address, struct micro_ops *ops);
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

const struct arch *arch_native(void);

/* These two return NULL if there is none. */
const struct arch *arch_of_elf(unsigned int machine);
const struct arch *arch_of_uname(const char *name);
const struct arch *arch_of_registers(const struct user_registers *registers);

/* What a call pushes. */
static inline unsigned int return_address_size(const struct arch *arch)
{
	return arch->has_link_register ? 0 : arch->word_size;
}
