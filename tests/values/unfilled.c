/* clang does not copy a struct to the stack for a function that it knows to ignore it. */
struct large {
	long words[4];
};

volatile long sink;

__attribute__((noinline)) void ignores(struct large large, int n)
{
	sink = n;
}

__attribute__((noinline)) void reads(struct large large, int n)
{
	sink = large.words[n - 1L];
}

int main(int argc, char **argv)
{
	ignores((struct large){ { 1, 2, 3, 4 } }, argc);
	reads((struct large){ { 5, 6, 7, 8 } }, argc);
	return 0;
}
