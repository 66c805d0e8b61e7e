/* A line of mountinfo, whose paths the owner of a container chooses. */
#include <stdlib.h>

#include "capture/images/overlay.h"
#include "fuzz.h"

static void run(const u8 *bytes, size_t size)
{
	char *line = text_copy(bytes, size);
	struct buffer paths = { 0 };

	add_paths_in_layers(&paths, line, 7, "/merged/bin/app");
	REQUIRE(!paths.size || !paths.bytes[paths.size - 1]);
	buffer_free(&paths);
	free(line);
}

const struct target mounts_target = { "mounts", run };
