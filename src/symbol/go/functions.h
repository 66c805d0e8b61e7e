/* How Go's functions are called. It is told from the table and the code, stripped or not. */
#pragma once

#include "symbol/go/table.h"

enum go_abi {
	GO_ABI_REGISTERS, /* Go's "ABIInternal" */
	GO_ABI_STACK,	  /* "ABI0": most assembly, cgo's stubs, and all of old or 32-bit Go */
};

enum go_abi go_function_abi(const struct go_function *function);

/* Whether it only passes its call on to the function of its name that has the other ABI. */
bool go_is_abi_wrapper(const struct go_function *function);

/*
 * A function that finds its stack too small calls morestack, and then starts again. This is the
 * instruction after that check, which each call passes once, with the arguments and the stack
 * pointer of its entry. It is the start if there is no check.
 */
uint64_t go_after_stack_check(const struct go_function *function);

/*
 * On arm64, a goroutine that is preempted within the instructions that make up one operation starts
 * them again. Returns the last of those around an address, which runs once; or else the address.
 */
uint64_t go_unrepeated_address(struct binary *binary, uint64_t address);

/* What Go's linker adds to its name in a symbol table: ".abi0" or "". */
const char *go_symbol_suffix(const struct go_function *function);
