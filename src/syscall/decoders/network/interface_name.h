/* The names of network interfaces: the one thing that a decoder asks of the machine. */
#pragma once

/* As spoor's own network namespace has it; NULL if there is none. Valid until the next call. */
const char *interface_name(unsigned int index);
