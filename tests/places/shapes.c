/*
 * Functions that compilers inline, clone, split and loop. Each counts its own calls, and each
 * TALLY the runs of its line. The program prints the counts as "LINE COUNT".
 */
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))
#define TALLY tallies[__LINE__]++

#define SWAP(a, b)               \
	do {                     \
		TALLY;           \
		int first = (a); \
		(a) = (b);       \
		(b) = first;     \
	} while (0)

static volatile int tallies[300];
static volatile int sink, seven = 7;

struct pair {
	int left, right;
	char padding[64];
};

static inline __attribute__((always_inline)) int always_inlined(int value)
{
	TALLY; /* always_inlined */
	return value * seven;
}

int sometimes_inlined(int value)
{
	TALLY; /* sometimes_inlined */
	return value + seven;
}

static KEPT int cloned(const struct pair *pair, int scale, int unused)
{
	TALLY; /* cloned */
	return pair->left * scale + (int)sizeof(unused);
}

int split(int value)
{
	TALLY; /* split */
	if (__builtin_expect(value % 4, 1))
		return 0;
	TALLY;
	for (int i = 0; i < value; i++)
		fprintf(stderr, "%.0s", value > i + seven ? "a" : "b");
	fprintf(stderr, "%.0d%.0d%.0s", sink * 0, 0, "c");
	fprintf(stderr, "%.0d%.0d%.0s", 0, sink * 0, "d");
	fflush(stderr);
	return sink;
}

static KEPT __attribute__((cold)) void complain(int value)
{
	TALLY; /* complain */
	sink = value;
}

KEPT int with_cold_part(int value)
{
	TALLY; /* with_cold_part */
	if (value == seven) {
		TALLY;
		complain(value);
		complain(sink);
	}
	return value + sink;
}

KEPT int recursive(int depth)
{
	TALLY; /* recursive */
	if (depth)
		sink = recursive(depth - 1);
	return sink;
}

KEPT int chooses(int value)
{
	TALLY; /* chooses */
	switch (value % 6) {
	case 0:
		TALLY;
		return sink + 1;
	case 1:
		TALLY;
		return sink * 3;
	case 2:
		TALLY;
		/* fall through */
	case 3:
		TALLY;
		return seven;
	case 4:
		TALLY;
		return sink - seven;
	default:
		TALLY;
		return -sink;
	}
}

KEPT void swaps(struct pair *pair)
{
	TALLY; /* swaps */
	SWAP(pair->left, pair->right);
	sink = pair->left;
}

static inline int unrolled(int value)
{
	TALLY; /* unrolled */
	return value ^ seven;
}

KEPT int unrolls(void)
{
	int sum = 0;

	for (int i = 0; i < 3; i++) {
		TALLY;
		sum += unrolled(i);
	}
	return sum;
}

static void print_tallies(void)
{
	for (size_t line = 0; line < sizeof(tallies) / sizeof(*tallies); line++) {
		if (tallies[line])
			printf("%zu %d\n", line, tallies[line]);
	}
}

int main(void)
{
	int (*volatile indirect)(int) = sometimes_inlined, (*volatile whole)(int) = split;
	struct pair pair = { seven, 2 };

	for (int i = 0; i < seven + 5; i++) {
		TALLY;
		sink = always_inlined(i) + sometimes_inlined(i) + indirect(i);
		sink = cloned(&pair, 3, i) + split(i) + whole(i) + with_cold_part(i);
		if (i % 3 == 0)
			sink = always_inlined(sink) + cloned(&pair, 3, 0) + chooses(i + 1);
		sink = chooses(i);
		swaps(&pair);
	}
	sink = split(8) + recursive(seven) + unrolls();
	print_tallies();
	return 0;
}
