/* The registers as ptrace moves them, under one name for every ABI. */
#include <sys/user.h>

#ifdef __aarch64__
#define user_fpregs_struct user_fpsimd_struct
#endif
