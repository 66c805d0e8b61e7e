/* Files in which to look for probes before any process has mapped them. */
#pragma once

#include <stddef.h>

/* Real paths, each once. */
struct path_list {
	char **paths;
	size_t count;
};

void path_list_free(struct path_list *list);

/* The program, or a script's interpreter, then the dynamic loader and the libraries. */
struct path_list program_files(const char *program);

/* The installed ones among the programs and libraries that are known for their USDT probes. */
struct path_list well_known_files(void);
