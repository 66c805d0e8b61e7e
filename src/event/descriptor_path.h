/* Names a file as /proc would have, from what the kernel programs captured of it. */
#pragma once

#include "abi/descriptor.h"
#include "base/buffer.h"

/* `size` counts the info and the names after it. Returns true if the file is deleted. */
bool add_descriptor_path(struct buffer *path, const struct descriptor_info *info, size_t size);

/* They come the last first, each with a NUL. */
void join_components(struct buffer *path, const char *names, size_t size);
