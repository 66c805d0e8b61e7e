/* Every kind of value, and every way to pass one. main() calls each function once. */
#include <complex.h>
#include <errno.h>
#include <linux/types.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "kinds.h"

enum level {
	LOW = -1,
	HIGH = 200
};

struct pair {
	int first;
	long second;
};

struct mixed {
	double weight;
	int count;
};

struct floats {
	float x, y, z;
};

struct large {
	long words[4];
	const char *label;
};

struct __attribute__((packed)) packed {
	unsigned int small : 3;
	uint64_t wide : 63;
	enum level level : 9;
};

struct node {
	struct node *next;
	int grid[2][3];
	const char *names[2];
	struct pair pairs[2];
	void *any;
	char text[];
};

struct endpoint {
	struct in_addr address;
	struct in6_addr address6;
	__be16 port;
	uint16_t raw_port;
};

struct packed packed = { 5, 0x7123456789abcdef, LOW };
static volatile short own_static = -7;
__thread int per_thread = 41;
int many[10000] = { 1, 2, 3 };

KEPT void scalars(int8_t tiny, uint16_t small, long wide, bool flag, char letter, enum level level,
		  unsigned __int128 huge, float ratio, double exact, long double longer, int last)
{
	sink = tiny + small + wide + flag + letter + level + huge + ratio + exact + longer + last;
}

KEPT void structs(struct pair pair, struct mixed mixed, struct floats floats, struct large large,
		  double complex root, int last)
{
	sink = pair.first + pair.second + mixed.weight + mixed.count + floats.x + floats.y +
	       floats.z + large.words[3] + creal(root) + cimag(root) + last;
}

KEPT void escape(void *pointer)
{
	sink = *(char *)pointer;
}

KEPT int spilled(int number, struct pair pair)
{
	int local = number + 1; /* declares local */

	escape(&number); /* after local */
	escape(&pair);
	escape(&local);
	return local;
}

KEPT void pointers(struct node *node, int *numbers, int index, char **words, const char *bad,
		   struct hidden *hidden, struct endpoint *endpoint)
{
	static int calls = 12;

	sink = node->grid[0][0] + numbers[index] + *words[0] + !bad + !hidden + endpoint->port +
	       calls++ + own_static + per_thread++;
}

KEPT long overwritten(long number)
{
	escape(many);
	escape(many + 1); /* number is dead */
	return sink;
}

KEPT void computed(int number, unsigned char byte)
{
	int doubled = number * 2 + 1, third = number / 3, least = number < 5 ? number : 5;
	struct pair pair = { number, 77 };
	const char *text = "constant";
	const double half = 0.5;
	int *pointer = &doubled;
	long shifted = (long)number >> 1 ^ byte;

	sink = number; /* all computed */
	sink = byte;
}

#define RETURNS(type, name, ...)                          \
	KEPT type name(void)                              \
	{                                                 \
		static volatile type value = __VA_ARGS__; \
		return value;                             \
	}

typedef const char *text;

RETURNS(int8_t, give_tiny, -2)
RETURNS(bool, give_flag, true)
RETURNS(text, give_text, "given")
RETURNS(float, give_float, 0.1F)
RETURNS(double, give_double, -2.5)
RETURNS(long double, give_longer, 1.25L)
RETURNS(__int128, give_huge, -((__int128)1 << 100))
RETURNS(struct pair, give_pair, { -1, 2 })
RETURNS(struct mixed, give_mixed, { 0.75, 3 })
RETURNS(struct floats, give_floats, { 1.5F, 2.5F, 3.5F })
RETURNS(struct large, give_large, { { 1, 2, 3, 4 }, "large" })

int main(void)
{
	static struct node last = { .grid = { { 1, 2, 3 }, { 4, 5, 6 } }, .text = "flexible" };
	static struct node first = {
		&last, { { 7 } }, { "a", NULL }, { { 1, 2 }, { 3, 4 } }, &last
	};
	struct endpoint endpoint = {
		{ htonl(0x7f000001) }, IN6ADDR_LOOPBACK_INIT, htons(443), htons(8080)
	};
	char *words[] = { "one", "two", NULL };
	int numbers[] = { 10, 20, 30 };

	scalars(-2, 65535, -5000000000, true, 'x', LOW, (unsigned __int128)1 << 64, 0.1F, 1e100,
		1.5L, 11);
	structs((struct pair){ -1, 2 }, (struct mixed){ 0.75, 3 },
		(struct floats){ 1.5F, 2.5F, 3.5F }, (struct large){ { 1, 2, 3, 4 }, "large" },
		1 - 2 * I, 6);
	spilled(20, (struct pair){ 5, 6 });
	pointers(&first, numbers, 2, words, (char *)8, hidden_new(), &endpoint);
	overwritten(1234);
	overwritten(-99);
	computed(-7, 200);
	sink = give_tiny() + give_flag() + *give_text() + give_float() + give_double();
	sink = give_longer() + (give_huge() < 0) + give_pair().first + give_mixed().count;
	sink = give_floats().x + give_large().words[0];

	/* The program has its own copy of libc's optind. */
	optind = 5;
	errno = EDOM;
	return getppid() < 0;
}
