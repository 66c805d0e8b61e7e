/* Spoils its own buffer of marks, as a stray pointer might. */
#include <spoor/trace.h>

#include "support.h"

static struct spoor_buffer *buffer;

static int used_lane(void)
{
	return sched_getcpu() % SPOOR_LANE_COUNT;
}

static struct spoor_chunk *last_chunk(void)
{
	return spoor_session_v2->process->writers[used_lane()].chunk;
}

/* A spoor that is short of CPU may claim it late. */
static void await_buffer(void)
{
	do {
		REQUIRE(trace_enabled());
		trace_printf("sound");
	} while ((!spoor_generation(spoor_session_v2) || !last_chunk()) && !usleep(1000));
}

static void truncate_buffer(void)
{
	char path[80];

	snprintf(path, sizeof(path), "/proc/self/map_files/%lx-%lx", (long)buffer,
		 (long)buffer + SPOOR_BUFFER_SIZE);
	REQUIRE(truncate(path, 0) == 0);
}

static void scribble(void)
{
	unsigned char *chunk = (unsigned char *)last_chunk();

	for (int i = 0; i < 100; i++)
		trace_printf("%d %*s %Lf %s", i, 5, "text", 1.0L, "more");
	for (int i = rand() % 40; i >= 0; i--)
		chunk[rand() % last_chunk()->used] = rand() % 2 ? rand() : "%n*$s9"[rand() % 6];
}

/* Offers a file of the test's, which spoor must not write to. */
static void offer_file(const char *path)
{
	const size_t size = SPOOR_BUFFER_SIZE;
	void *file = mmap(NULL, size, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);

	REQUIRE(file != MAP_FAILED);
	syscall(SYS_prctl, SPOOR_MAGIC, SPOOR_LAYOUT_VERSION << 8 | SPOOR_OPEN, file, 0L, -1L);
	if (!fork())
		_exit(!trace_enabled());
	wait(NULL);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3);
	move_to_cpu(0);
	await_buffer();
	buffer = spoor_session_v2->buffer;
	if (!strcmp(argv[1], "truncate"))
		truncate_buffer();
	if (!strcmp(argv[1], "loop"))
		last_chunk()->next = buffer->first_chunks[used_lane()];
	if (!strcmp(argv[1], "file"))
		offer_file(argv[2]);
	if (!strcmp(argv[1], "version"))
		syscall(SYS_prctl, SPOOR_MAGIC, (SPOOR_LAYOUT_VERSION + 1) << 8 | SPOOR_ASK, 0, 0);
	for (int seed = 0; !strcmp(argv[1], "scribble") && seed < atoi(argv[2]); seed++) {
		if (!fork()) {
			srand(seed);
			await_buffer();
			scribble();
			_exit(0);
		}
		wait(NULL);
	}
	labelled_call("end");
	_exit(0);
}
