/* Every type is laid out for every ABI, but only i386 has struct stat64, or a call that uses it. */
#include <asm/stat.h>

#ifndef __i386__
#define stat64 stat
#endif
