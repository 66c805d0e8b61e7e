/* The architecture that this build traces on. Recordings of any architecture can be read. */
#pragma once

#include "abi/record.h"

/* The kernel programs are compiled for BPF, so the build tells them. */
#if defined(__aarch64__) || defined(__TARGET_ARCH_aarch64)
#define MACHINE_ARM64 1
#define ABI_NATIVE ABI_ARM64
#define ABI_COMPAT ABI_ARM
#define PAUSE_INSTRUCTION "yield"
#elif defined(__x86_64__) || defined(__TARGET_ARCH_x86_64)
#define MACHINE_ARM64 0
#define ABI_NATIVE ABI_X86_64
#define ABI_COMPAT ABI_I386
#define PAUSE_INSTRUCTION "pause"
#else
#error "spoor runs on x86-64 and arm64"
#endif

#define MACHINE_ABI_COUNT 2
