/* A library whose functions have several versions, related in each way that glibc's are. */
#define VERSION(function, name) __asm__(".symver " #function "," name)
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

static volatile int total;

VERSION(apart_old, "apart@V1");
int apart_old(int n)
{
	return n + 100;
}

VERSION(apart_new, "apart@@V2");
int apart_new(int n)
{
	return n + 200;
}

VERSION(shared_new, "shared@@V2");
int shared_new(int n)
{
	return n + 300;
}

VERSION(shared_old, "shared@V1");
int shared_old(int n) __attribute__((alias("shared_new")));

VERSION(jumps_new, "jumps@@V2");
APART int jumps_new(int n)
{
	return n + 400;
}

VERSION(jumps_old, "jumps@V1");
int jumps_old(int n)
{
	return n ? jumps_new(n * 10) : -1;
}

VERSION(calls_new, "calls@@V2");
APART int calls_new(int n)
{
	return n + 500;
}

VERSION(calls_old, "calls@V1");
int calls_old(int n)
{
	return -calls_new(n * 10);
}

static inline __attribute__((always_inline)) int inlines_body(int n)
{
	total += n;
	return n + 600;
}

VERSION(inlines_new, "inlines@@V2");
int inlines_new(int n) __attribute__((alias("inlines_body")));

VERSION(inlines_old, "inlines@V1");
int inlines_old(int n)
{
	return -inlines_body(n * 10);
}

/* The default version has the symbol's own name, and is called through the PLT or the GOT. */
APART int linked(int n)
{
	return n + 700;
}

VERSION(linked_old, "linked@V1");
int linked_old(int n)
{
	return n % 2 ? linked(n * 10) : -linked(n * 10);
}

static APART int chosen_quickly(int n)
{
	return n + 800;
}

static APART int chosen_slowly(int n)
{
	return n + 900;
}

static __attribute__((used)) int (*choose(void))(int)
{
	return total < 0 ? chosen_slowly : chosen_quickly;
}

VERSION(chosen_new, "chosen@@V2");
int chosen_new(int n) __attribute__((ifunc("choose")));

VERSION(chosen_old, "chosen@V1");
int chosen_old(int n)
{
	return n % 2 ? chosen_new(n * 10) : -chosen_new(n * 10);
}

VERSION(chain_new, "chain@@V3");
APART int chain_new(int n)
{
	return n + 1000;
}

VERSION(chain_middle, "chain@V2");
APART int chain_middle(int n)
{
	return chain_new(n * 2);
}

VERSION(chain_old, "chain@V1");
int chain_old(int n)
{
	return -chain_middle(n * 10);
}

int single(int n)
{
	return n + 1100;
}
