/* The USDT sites that a binary describes in .note.stapsdt. */
#pragma once

#include "symbol/elf/binary.h"

/* The texts live as long as the binary. */
struct usdt_note {
	const char *provider;
	const char *name;
	const char *arguments; /* "-4@%edi 8@16(%rsp)" */
	uint64_t address;
	uint64_t semaphore;	 /* its address, or 0 */
	const struct arch *arch; /* the arguments are in its syntax */
};

struct usdt_notes {
	struct usdt_note *items; /* by provider, name and address; the caller frees them */
	size_t count;
};

/* Leaves out damaged notes, and those whose code the linker has discarded. */
struct usdt_notes usdt_notes_of(const struct binary *binary);

/* How many notes, from `first` on, are sites of one probe. */
size_t usdt_site_count(const struct usdt_notes *notes, size_t first);
