/* What programs that include spoor/trace.h share with spoor, without the code that writes it. */
#pragma once

#define SPOOR_LAYOUT_ONLY
#include <spoor/trace.h>

/*
 * Programs that were built with version 1 of the header still run. Its chunks and entries are the
 * same. But each module maps a large buffer at each attach, each thread has a lane of its own, and
 * a mark that finds no room is counted as lost.
 */
#define V1_CHUNK_LIMIT 8192U
#define V1_FIRST_CHUNK 4U
#define V1_HEADER_SIZE 65536U
#define V1_LANE_LIMIT 4096U
#define V1_BUFFER_SIZE (128U << 20)	  /* at most; SPOOR_OPEN has it in the module's place */
#define V1_PRIVATE_SIZE (4097U * 2152U)	  /* which the module maps besides, and never unmaps */
#define V1_OWNER_AWAITED SPOOR_OWNER_MASK /* in place of 0, once the program has gone on */

enum {
	V1_GO_ON = 4, /* the address of a buffer that is used though spoor has not mapped it yet */
	V1_GIVE_UP    /* a buffer cannot be made; this is never answered */
};

/* A chunk's `unused[0]` is its lane's `lost` as it began. */
struct v1_lane {
	uint32_t first_chunk;
	uint32_t lost; /* marks so far */
};

struct v1_buffer {
	uint32_t owner;
	uint32_t lost;	 /* by threads that found no lane */
	uint64_t module; /* its address */
	uint32_t unused[12];
	uint32_t lanes_taken[V1_LANE_LIMIT / 32];
	uint32_t chunks_taken[V1_CHUNK_LIMIT / 32]; /* also those that are not to be used */
	struct v1_lane lanes[V1_LANE_LIMIT];
};
