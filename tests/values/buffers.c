/* Passes bytes with their length, which may be none, negative or far too much. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>

#define PROBED __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" ::"r"(value) : "memory")

struct chunk {
	const void *data;
	short len;
	char own[4];
};

PROBED void put(const void *data, int len)
{
	DTRACE_PROBE2(buffers, put, data, len);
	KEEP(data);
	KEEP(len);
}

PROBED void put_chunk(const struct chunk *c, size_t huge)
{
	DTRACE_PROBE1(buffers, chunk, c);
	KEEP(c);
	KEEP(huge);
}

PROBED int get(char *into, int room)
{
	int size = room < 4 ? -1 : 4;

	if (size > 0)
		memcpy(into, "o\0ut", size);
	KEEP(into);
	KEEP(room);
	return size;
}

int main(void)
{
	char *pages =
		mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end = pages + 2 * 4096, into[16] = "before the call";
	volatile int lengths[] = { 6, 0, -1, 3, 3, 5, 16, 2 };
	int ends[2];

	munmap(end, 4096);
	memset(pages, 'z', 2 * 4096);
	put("a\0b\xff\ncdef", lengths[0]);
	put("none", lengths[1]);
	put("negative", lengths[2]);
	put(NULL, lengths[3]);
	put(end - 3, lengths[4]);
	put(end - 3, lengths[5]);
	put_chunk(&(struct chunk){ pages, 2, "wxyz" }, SIZE_MAX);
	KEEP(get(into, lengths[6]));
	KEEP(get(into, lengths[7]));
	return pipe(ends) || write(ends[1], "pi\0pe", 5) != 5;
}
