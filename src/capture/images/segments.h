/* Reads the program headers of an ELF file, or of its image in /proc/PID/mem. */
#pragma once

#include <elf.h>
#include <stddef.h>

#include "abi/integers.h"

#define SEGMENT_LIMIT 64

/* The file begins at `start`. Returns their number, which is 0 if it is no ELF file. */
size_t read_segments(int fd, u64 start, Elf64_Phdr segments[SEGMENT_LIMIT]);
