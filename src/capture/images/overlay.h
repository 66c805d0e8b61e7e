/*
 * Once an overlay has copied a file up, every path leads to the copy, while a process that mapped
 * it earlier goes on running the original in a lower layer.
 */
#pragma once

#include "capture/images/image.h"

/* `fd` is the image's file. Returns -1 if it is not on an overlay, or the layer is out of reach. */
int open_in_lower_layer(const struct image *image, int fd);

/*
 * If this line of mountinfo is that of the mount, appends where its lower layers would have a file,
 * from the top down, each path with a NUL. It overwrites the line.
 */
void add_paths_in_layers(struct buffer *paths, char *line, u64 mount, const char *path);
