/* A value of each kind that a cast may meet. */
#include <netinet/in.h>

struct all {
	struct {
		int value;
	} counter;
	struct {
		int first, second;
	} pair;
	struct {
		char name[4];
		int id;
	} named;
	struct {
		const char *start;
		long length, room, more;
	} span;
	unsigned char bytes[4];
	int numbers[2];
	char *argv[2];
	void *none[2];
	double real;
	unsigned int bits;
	unsigned short port;
	struct sockaddr_in in;
};

typedef float four __attribute__((vector_size(16)));

__attribute__((noipa)) void look(const struct all *all)
{
}

#ifdef __x86_64__
__attribute__((noipa)) void lanes(four floats)
{
}
#endif

int main(void)
{
	look(&(struct all){ { -4 },
			    { 1, 2 },
			    { "abc", 1 },
			    { "start" },
			    "xy",
			    { 5, 6 },
			    { "a", "bc" },
			    { 0, (void *)16 },
			    1.5,
			    0x3fc00000,
			    htons(80),
			    { AF_INET, 0, { htonl(INADDR_LOOPBACK) } } });
#ifdef __x86_64__
	lanes((four){ 1, 2, 3, 4 });
#endif
	return 0;
}
