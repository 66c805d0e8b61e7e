#include "symbol/go/functions.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbol/code/machine_code.h"

#define STACK_CHECK_LIMIT 16 /* instructions */
#define RESTART_LIMIT 80     /* it saves and restores the registers with arguments */

/* Values of `preemption`. They alternate, so that each run is one operation. */
#define RESTARTS (-3)
#define NEXT_RESTARTS (-4)

static bool decode(const struct go_function *function, uint64_t address,
		   struct instruction *instruction)
{
	return address >= function->start && address < function->end &&
	       binary_arch(function->binary)->decode(function->binary, address, instruction);
}

static bool find_wrapped(const struct go_function *function, struct go_function *wrapped)
{
	struct instruction at;

	/* Methods and generic functions have no second ABI. */
	if (!function->is_generated || !function->is_wrapper || strpbrk(function->name, "(["))
		return false;
	for (uint64_t address = function->start; decode(function, address, &at);
	     address += at.length) {
		if (at.target &&
		    !range_holds((struct code_range){ function->start, function->end },
				 at.target) &&
		    go_function_at(function->binary, at.target, wrapped) &&
		    !strcmp(wrapped->name, function->name))
			return true;
	}
	return false;
}

bool go_is_abi_wrapper(const struct go_function *function)
{
	return find_wrapped(function, &(struct go_function){ 0 });
}

/* These pass C the address of their arguments. cgo's own helpers are plain Go. */
static bool is_cgo_stub(const char *name)
{
	static const char *const helpers[] = { "CString",   "CBytes",  "GoString",
					       "GoStringN", "GoBytes", "_CMalloc" };
	const char *last = strrchr(name, '.') ?: "", *callee = after_prefix(last, "._Cfunc_");

	for (size_t i = 0; callee && i < ARRAY_SIZE(helpers); i++) {
		if (!strcmp(callee, helpers[i]))
			return false;
	}
	return callee || starts_with(last, "._C2func_") || !strcmp(last, "._cgo_cmalloc");
}

/* The list is final, as it serves only releases that are past. */
static bool is_old_runtime_abi0(const struct go_function *function)
{
	static const char *const others[] = {
		"asyncPreempt",
		"cmpstring",
		"debugCallV",
		"duff",
		"gcWriteBarrier",
		"mcall",
		"memclrNoHeapPointers",
		"memequal",
		"memhash",
		"memmove",
		"panicIndex",
		"panicSlice",
		"raceread",
		"racewrite",
		"sigpanic0",
		"sigprofNonGoWrapper",
		"strhash",
	};
	const char *name = after_prefix(function->name, "runtime.");

	for (size_t i = 0; name && i < ARRAY_SIZE(others); i++) {
		if (starts_with(name, others[i]))
			return false;
	}
	return name && function->is_from_old_assembler;
}

/* Assembly gets the map of its Go declaration's arguments only if it has ABI0. */
static bool is_defined_with_abi0(const struct go_function *function)
{
	return function->is_assembly ? function->has_argument_map || is_old_runtime_abi0(function)
				     : is_cgo_stub(function->name);
}

static bool is_declared_with_abi0(const struct go_function *function)
{
	struct go_function wrapped;

	return find_wrapped(function, &wrapped) ? !is_defined_with_abi0(&wrapped)
						: is_defined_with_abi0(function);
}

enum go_abi go_function_abi(const struct go_function *function)
{
	return !function->has_register_abi || is_declared_with_abi0(function) ? GO_ABI_STACK
									      : GO_ABI_REGISTERS;
}

const char *go_symbol_suffix(const struct go_function *function)
{
	return function->has_register_abi && is_declared_with_abi0(function) ? ".abi0" : "";
}

/* Whether the code there makes a call, and then jumps to the function's start. */
static bool restarts(const struct go_function *function, uint64_t address)
{
	struct instruction at;
	bool has_called = false;

	for (int i = 0; i < RESTART_LIMIT && decode(function, address, &at); i++) {
		if (at.control > CONTROL_CALL)
			return has_called && at.control == CONTROL_JUMP &&
			       at.target == function->start;
		has_called |= at.control == CONTROL_CALL;
		address += at.length;
	}
	return false;
}

uint64_t go_after_stack_check(const struct go_function *function)
{
	uint64_t after = function->start, address = after;
	struct instruction at;

	for (int i = 0; i < STACK_CHECK_LIMIT && decode(function, address, &at) &&
			!go_frame_size_at(function, address);
	     i++) {
		address += at.length;
		if (at.control == CONTROL_BRANCH && restarts(function, at.target))
			after = address;
		else if (at.control >= CONTROL_CALL)
			break;
	}
	return after;
}

uint64_t go_unrepeated_address(struct binary *binary, uint64_t address)
{
	struct go_function function;

	if (binary_arch(binary)->elf_machine != EM_AARCH64 ||
	    !go_function_at(binary, address, &function))
		return address;
	for (struct go_values run = go_values_of(&function, function.preemption);
	     go_values_next(&run);) {
		if (address < run.end)
			return run.value == RESTARTS || run.value == NEXT_RESTARTS
				       ? run.end - run.step
				       : address;
	}
	return address;
}
