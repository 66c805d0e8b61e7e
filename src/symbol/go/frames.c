#include "symbol/go/frames.h"

#include <dwarf.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbol/code/machine_code.h"
#include "symbol/go/table.h"

#define PROLOGUE_LIMIT 96 /* bytes */
#define DWARF_X86_64_R12 12
#define DWARF_ARM64_X27 27
#define DWARF_ARM64_PC 32
#define INJECTED_FRAME_SIZE 16 /* on arm64, for the interrupted function's link register */
#define RULE_LIMIT 4

struct frame {
	struct go_function function;
	const struct arch *arch;
	uint64_t address;
	int32_t size;
};

enum stack_state {
	STACK_FOLLOWS_TABLE,
	STACK_ALIGNED,
	STACK_SWITCHED
};

enum clone_part {
	CLONE_NOT_YET,
	CLONE_EITHER,
	CLONE_CHILD
};

static bool is_named(const struct frame *frame, const char *name)
{
	return !strcmp(frame->function.name, name);
}

/* Only those that end at or before the frame's address. `*at` starts zeroed. */
static bool next_instruction(const struct frame *frame, struct instruction *at)
{
	uint64_t address = at->length ? at->address + at->length : frame->function.start;

	return frame->arch->decode(frame->function.binary, address, at) &&
	       address + at->length <= frame->address;
}

static bool changes(const struct frame *frame, const struct instruction *at, unsigned int number)
{
	return at->control == CONTROL_NEXT &&
	       frame->arch->effect_at(frame->function.binary, at->address).changed &
		       REGISTER_BIT(number);
}

/*
 * Looks for earlier instructions that set the stack pointer in a way that the table does not
 * follow. After one that only aligns it, the frame pointer still leads to the caller.
 */
static enum stack_state stack_state_of(const struct frame *frame)
{
	const struct go_function *function = &frame->function;
	enum stack_state state = STACK_FOLLOWS_TABLE;
	int frame_pointer_changes = 0;

	/* These give up the link register before they switch. */
	if (frame->arch->has_link_register &&
	    (starts_with(function->name, "runtime.morestack") || is_named(frame, "runtime.mcall") ||
	     is_named(frame, "gogo") || is_named(frame, "runtime.gogo")))
		return STACK_SWITCHED;
	for (struct instruction at = { 0 };
	     function->may_switch_stacks && next_instruction(frame, &at);) {
		frame_pointer_changes += changes(frame, &at, FRAME_POINTER);
		if (!changes(frame, &at, STACK_POINTER) ||
		    go_frame_size_at(function, at.address) !=
			    go_frame_size_at(function, at.address + at.length))
			continue;
		if (frame->arch->elf_machine != EM_X86_64 ||
		    !frame->arch->effect_at(function->binary, at.address).immediate)
			return STACK_SWITCHED;
		state = STACK_ALIGNED;
	}
	return state == STACK_ALIGNED && frame_pointer_changes != 1 ? STACK_SWITCHED : state;
}

/* A prologue saves it before it changes it. */
static bool has_saved_frame_pointer(const struct frame *frame)
{
	for (struct instruction at = { 0 };
	     frame->size > 0 && frame->arch->word_size == sizeof(u64) &&
	     next_instruction(frame, &at) && at.address - frame->function.start < PROLOGUE_LIMIT;) {
		if (changes(frame, &at, FRAME_POINTER))
			return true;
	}
	return false;
}

/* An epilogue restores it just before it gives up the last of the frame. */
static bool has_restored_frame_pointer(const struct frame *frame)
{
	struct instruction at;

	return frame->arch->decode(frame->function.binary, frame->address, &at) &&
	       changes(frame, &at, STACK_POINTER) && !changes(frame, &at, FRAME_POINTER) &&
	       !go_frame_size_at(&frame->function, at.address + at.length);
}

/* Both threads come out of its system call. The parent then returns, and the child's part follows.
 */
static enum clone_part clone_part_of(const struct frame *frame)
{
	enum clone_part part = CLONE_NOT_YET;

	for (struct instruction at = { 0 };
	     is_named(frame, "runtime.clone") && next_instruction(frame, &at);) {
		if (at.control == CONTROL_RETURN)
			return CLONE_CHILD;
		if (at.traps)
			part = CLONE_EITHER;
	}
	return part;
}

/* Makes the return address 0 if the system call's result is, which ends the child's stack. */
static void end_in_child(const struct frame *frame, struct unwind_rule *rule)
{
	// clang-format off
	static const Dwarf_Op linked[] = {
		{ DW_OP_breg30 },
		{ DW_OP_breg0 }, { DW_OP_lit0 }, { DW_OP_ne }, { DW_OP_mul },
	}, pushed[] = {
		{ DW_OP_call_frame_cfa }, { DW_OP_lit8 }, { DW_OP_minus }, { DW_OP_deref },
		{ DW_OP_breg0 }, { DW_OP_lit0 }, { DW_OP_ne }, { DW_OP_mul },
	};
	// clang-format on
	bool has_link = frame->arch->has_link_register;

	rule->registers[rule->register_count++] =
		(struct register_rule){ VALUE_OF_EXPRESSION, rule->return_register,
					.operation_count =
						has_link ? ARRAY_SIZE(linked) : ARRAY_SIZE(pushed),
					.operations = has_link ? linked : pushed };
}

static bool is_outermost(const struct frame *frame)
{
	const char *name = frame->function.name;

	return is_named(frame, "runtime.goexit") || is_named(frame, "runtime.mstart") ||
	       is_named(frame, "runtime.rt0_go") || clone_part_of(frame) == CLONE_CHILD ||
	       (starts_with(name, "_rt0_") && !strstr(name, "_lib"));
}

/* A signal's handler makes it look as if the interrupted instruction had called these. */
static bool is_injected(const struct frame *frame)
{
	return is_named(frame, "runtime.asyncPreempt") || is_named(frame, "runtime.sigpanic") ||
	       is_named(frame, "runtime.sigpanic0");
}

static void add_saved(struct unwind_rule *rule, uint8_t number, int32_t offset)
{
	rule->registers[rule->register_count++] =
		(struct register_rule){ SAVED_AT_OFFSET, number, .offset = offset };
}

static void add_copied(struct unwind_rule *rule, uint8_t number, uint8_t source)
{
	rule->registers[rule->register_count++] =
		(struct register_rule){ VALUE_OF_REGISTER, number, source };
}

/*
 * A vfork()'s child overwrites the stack, so on x86-64 the return address waits in %r12. On arm64,
 * preemption ends with a jump through x27.
 */
static bool has_popped_return_address(const struct frame *frame)
{
	return frame->size < 0 && frame->arch->word_size == sizeof(u64) &&
	       is_named(frame, frame->arch->has_link_register ? "runtime.asyncPreempt"
							      : "syscall.rawVforkSyscall");
}

static void describe_pushed(const struct frame *frame, struct unwind_rule *rule)
{
	rule->frame_address.offset += frame->arch->word_size;
	if (has_popped_return_address(frame))
		add_copied(rule, rule->return_register, DWARF_X86_64_R12);
	else
		add_saved(rule, rule->return_register, -frame->arch->word_size);
}

/* Such assembly may write over the link register's saved copy, which it never loads. */
static bool is_assembly_leaf(const struct frame *frame)
{
	unsigned int link = frame->arch->register_of_dwarf(frame->arch->dwarf_return_address);
	struct frame whole = *frame;

	whole.address = frame->function.end;
	for (struct instruction at = { 0 };
	     frame->function.is_assembly && next_instruction(&whole, &at);) {
		struct effect effect = frame->arch->effect_at(frame->function.binary, at.address);

		if (at.control == CONTROL_CALL ||
		    (effect.kind == EFFECT_LOAD && effect.target == link))
			return false;
	}
	return frame->function.is_assembly;
}

/* The link register is saved at the frame's low end, and the frame pointer below that. */
static void describe_linked(const struct frame *frame, struct unwind_rule *rule)
{
	uint8_t link = frame->arch->dwarf_return_address;

	if (rule->signal_frame) {
		rule->frame_address.offset += INJECTED_FRAME_SIZE;
		rule->return_register = DWARF_ARM64_PC;
		if (has_popped_return_address(frame))
			return add_copied(rule, DWARF_ARM64_PC, DWARF_ARM64_X27);
		add_saved(rule, link, -INJECTED_FRAME_SIZE);
	}
	rule->returns_by_link = !frame->size || is_assembly_leaf(frame);
	if (!rule->returns_by_link)
		add_saved(rule, rule->return_register, -rule->frame_address.offset);
	else if (rule->signal_frame)
		add_copied(rule, rule->return_register, link);
}

static void describe_frame_pointer(const struct frame *frame, struct unwind_rule *rule)
{
	int32_t word = frame->arch->word_size;

	if (!has_saved_frame_pointer(frame))
		return;
	add_saved(rule, frame->arch->dwarf_frame_pointer,
		  -word - (frame->arch->has_link_register ? rule->frame_address.offset : word));
	rule->has_frame_record = !has_restored_frame_pointer(frame);
}

/* The kernel's signal frame lies above the first, and the second keeps C's conventions. */
static bool has_foreign_frame(const struct frame *frame)
{
	return starts_with(frame->function.name, "runtime.sigreturn") ||
	       (frame->arch->has_link_register && is_named(frame, "crosscall2"));
}

struct unwind_rule *go_unwind_rule_at(struct binary *binary, uint64_t address)
{
	struct frame frame = { .arch = binary_arch(binary), address };

	if (!go_function_at(binary, address, &frame.function) || has_foreign_frame(&frame))
		return NULL;
	frame.size = go_frame_size_at(&frame.function, address);
	if ((frame.size < 0 && !has_popped_return_address(&frame)) || frame.size > INT32_MAX / 2)
		return NULL;

	struct unwind_rule *rule =
		allocate(1, sizeof(*rule) + RULE_LIMIT * sizeof(*rule->registers));
	enum stack_state state = stack_state_of(&frame);

	rule->outermost = is_outermost(&frame);
	rule->switches_stack = !rule->outermost && state == STACK_SWITCHED;
	rule->signal_frame = is_injected(&frame);
	rule->return_register = frame.arch->dwarf_return_address;
	rule->frame_address = (struct register_rule){ VALUE_OF_REGISTER,
						      .source = frame.arch->dwarf_stack_pointer,
						      .offset = frame.size };
	if (frame.arch->has_link_register)
		describe_linked(&frame, rule);
	else
		describe_pushed(&frame, rule);
	describe_frame_pointer(&frame, rule);
	if (clone_part_of(&frame) == CLONE_EITHER && frame.arch->word_size == sizeof(u64))
		end_in_child(&frame, rule);
	if (state == STACK_ALIGNED) {
		rule->frame_address.source = frame.arch->dwarf_frame_pointer;
		rule->frame_address.offset = 2 * frame.arch->word_size;
	}
	return rule;
}

bool go_frame_rule_at(struct binary *binary, uint64_t address, struct frame_rule *rule)
{
	struct go_function function;

	if (!go_function_at(binary, address, &function))
		return false;

	struct go_values run = go_values_of(&function, function.frame_sizes);

	while (run.end <= address && go_values_next(&run))
		;
	*rule = (struct frame_rule){ STACK_POINTER,
				     (int64_t)run.value + return_address_size(binary_arch(binary)),
				     run.end };
	return true;
}
