#pragma once

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

extern volatile long sink;

struct hidden *hidden_new(void);
