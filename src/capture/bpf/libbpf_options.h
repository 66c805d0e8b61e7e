#pragma once

#include <stddef.h>

/*
 * The `sz` for one of libbpf's structs of options. It leaves out the padding at the end, which
 * libbpf wants to be zero and a compiler need neither clear nor copy.
 */
#define OPTIONS_SIZE(type) \
	(offsetof(struct type, type##__last_field) + sizeof(((struct type *)0)->type##__last_field))
