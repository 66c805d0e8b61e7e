/* Every type is laid out for every ABI, also where neither it nor a call that uses it exists. */
#include <asm/stat.h>

#ifndef __i386__
#define stat64 stat
#endif

#ifdef __aarch64__
#define __old_kernel_stat stat
#endif
