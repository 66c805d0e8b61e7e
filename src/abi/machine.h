/*
 * Chooses the processor that this build traces on. Recordings of any processor can be read.
 *
 * Each has a folder in src/arch. Its native.h has the same constants as the others', and its bpf.h
 * the same functions for the kernel programs.
 */
#pragma once

#include "abi/record.h"

/* The kernel programs are compiled for BPF, so the build tells them. */
#if defined(__aarch64__) || defined(__TARGET_ARCH_aarch64)
#include "arch/arm64/native.h"
#elif defined(__x86_64__) || defined(__TARGET_ARCH_x86_64)
#include "arch/x86_64/native.h"
#else
#error "spoor runs on x86-64 and arm64"
#endif

#define MACHINE_ABI_COUNT 2
