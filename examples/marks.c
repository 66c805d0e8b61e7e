/*
 * A loop of frames, of which one is slow.
 *
 *     cc -Iinclude examples/marks.c -o frames
 *     spoor record ./frames && spoor summary
 */
#include <spoor/trace.h>
#include <stdio.h>
#include <unistd.h>

static unsigned int compute(unsigned int rounds)
{
	trace_scope("compute");
	volatile unsigned int sum = 0;

	for (unsigned int i = 0; i < rounds; i++)
		sum += i * i;
	return sum;
}

static void save(FILE *file, int frame, unsigned int sum)
{
	trace_scope("save");

	fprintf(file, "%u\n", sum);
	if (frame == 13) {
		trace_printf("frame %d goes to the disk", frame);
		fflush(file);
		fsync(fileno(file));
	}
}

int main(void)
{
	FILE *file = tmpfile();

	for (int frame = 0; file && frame < 20; frame++) {
		trace_begin("frame");
		save(file, frame, compute(100000));
		trace_counter("bytes", ftell(file));
		trace_end();
	}
	return !file;
}
