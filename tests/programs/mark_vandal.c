/* Spoils its own buffer of marks, as a stray pointer might. */
#include <spoor/trace.h>

#include "support.h"

static struct spoor_buffer *buffer;

static void truncate_buffer(void)
{
	char path[80];

	snprintf(path, sizeof(path), "/proc/self/map_files/%lx-%lx", (long)buffer,
		 (long)buffer + spoor_session_v1->size);
	REQUIRE(truncate(path, 0) == 0);
}

static void scribble(void)
{
	unsigned char *chunk = (unsigned char *)spoor_writer_v1->chunk;

	for (int i = 0; i < 100; i++)
		trace_printf("%d %*s %Lf %s", i, 5, "text", 1.0L, "more");
	for (int i = rand() % 40; i >= 0; i--)
		chunk[rand() % spoor_writer_v1->chunk->used] =
			rand() % 2 ? rand() : "%n*$s9"[rand() % 6];
}

/* Offers a file of the test's, which spoor must not write to. */
static void offer_file(const char *path)
{
	const size_t size = 8 * SPOOR_CHUNK_SIZE;
	void *file = mmap(NULL, size, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);

	REQUIRE(file != MAP_FAILED);
	syscall(SYS_prctl, SPOOR_MAGIC, SPOOR_LAYOUT_VERSION << 8 | SPOOR_OPEN, file, size, -1L);
	if (!fork())
		_exit(!trace_enabled());
	wait(NULL);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3 && trace_enabled());
	buffer = spoor_session_v1->buffer;
	trace_printf("sound");
	if (!strcmp(argv[1], "truncate"))
		truncate_buffer();
	if (!strcmp(argv[1], "loop"))
		spoor_writer_v1->chunk->next = spoor_writer_v1->lane->first_chunk;
	if (!strcmp(argv[1], "file"))
		offer_file(argv[2]);
	if (!strcmp(argv[1], "version"))
		syscall(SYS_prctl, SPOOR_MAGIC, (SPOOR_LAYOUT_VERSION + 1) << 8 | SPOOR_ASK, 0, 0);
	for (int seed = 0; !strcmp(argv[1], "scribble") && seed < atoi(argv[2]); seed++) {
		if (!fork()) {
			srand(seed);
			REQUIRE(trace_enabled());
			trace_printf("child");
			scribble();
			_exit(0);
		}
		wait(NULL);
	}
	labelled_call("end");
	_exit(0);
}
