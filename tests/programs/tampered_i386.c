/* The same calls from a 32-bit program. */
#include "tampered.c" /* NOLINT(bugprone-suspicious-include) */
