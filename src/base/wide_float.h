/* Numbers of 16 bytes. A long double is the first kind on x86-64, and the second on arm64. */
#pragma once

/* Bits that the processor would take for no number give a NaN. */
long double from_x87_extended(const void *bytes);
long double from_binary128(const void *bytes);
