/*
 * Where a Go function is in the source. Its debug information gives no file if it can be inlined,
 * and no line before Go 1.20.
 */
#pragma once

#include "symbol/places/functions.h"
#include "symbol/places/site.h"

/* Fills in the file, and the line if the prologue shows it. Else the line stays 0. */
void go_complete_declaration(struct instance *instance, struct binary *binary);

/* Gives the copies of a function that lack its line that of another copy. */
void go_share_lines(struct function *copies);

/* 0 for "main.f", 1 for "main.f.func1" and "main.f-range1", 2 for "main.f.func1.2". */
int go_closure_depth(Dwarf_Die *function);

/* Of a file's functions, keeps one with its closures, such as the bodies of loops over functions.
 */
void go_keep_function(struct function *copies, const struct function *function);

/* Among a line's sites from `first` on: one that opens a closure is a statement of the function
 * around that. */
void go_drop_closures(struct sites *sites, size_t first);

/* A wrapper has the line of what it stands for, such as a `go` statement or a generic function. */
static inline bool is_go_wrapper(Dwarf_Die *function)
{
	return entry_has_flag(function, DW_AT_trampoline) &&
	       entry_language(function) == LANGUAGE_GO;
}
