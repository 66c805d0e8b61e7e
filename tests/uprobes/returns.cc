// Functions that end in every way. The program prints the same with and without return probes.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <execinfo.h>
#include <initializer_list>
#include <pthread.h>

#define PROBED extern "C" __attribute__((noipa))

static jmp_buf landing;

struct farewell {
	~farewell()
	{
		std::puts("cleaned up");
	}
};

enum manner {
	RETURNS,
	THROWS,
	JUMPS,
	EXITS_THREAD
};

PROBED int leave(int how)
{
	if (how == THROWS)
		throw 7;
	if (how == JUMPS)
		std::longjmp(landing, 1);
	if (how == EXITS_THREAD)
		pthread_exit(nullptr);
	return 4;
}

static int (*volatile pointer)(int) = leave;

PROBED int tail(int how)
{
	return leave(how);
}

PROBED int tail_by_pointer(int how)
{
	return pointer(how);
}

PROBED long tail_into_library(const char *text)
{
	return std::strtol(text, nullptr, 16);
}

PROBED int choose(int n, int k)
{
	switch (n) {
	case 0:
		return k + 1;
	case 1:
		return k * 3;
	case 2:
		return leave(RETURNS);
	case 3:
		return k << 4;
	case 4:
		return k / 2;
	default:
		return -k;
	}
}

PROBED int factorial(int n)
{
	int (*volatile self)(int) = factorial;

	return n < 2 ? 1 : n * self(n - 1);
}

PROBED __attribute__((cold)) void complain()
{
	std::puts("rare");
}

PROBED int split(int n)
{
	if (n < 0) {
		complain();
		complain();
		return n * 3;
	}
	return leave(RETURNS) + n;
}

PROBED int depth()
{
	void *frames[16];

	return backtrace(frames, 16);
}

static void *run_thread(void *function)
{
	farewell guard;

	reinterpret_cast<int (*)(int)>(function)(EXITS_THREAD);
	return nullptr;
}

PROBED void try_each_way(int (*function)(int))
{
	pthread_t thread;

	for (int how : { RETURNS, THROWS, RETURNS }) {
		try {
			std::printf("got %d\n", function(how));
		} catch (int value) {
			std::printf("caught %d\n", value);
		}
	}
	if (!setjmp(landing))
		function(JUMPS);
	pthread_create(&thread, nullptr, run_thread, reinterpret_cast<void *>(function));
	pthread_join(thread, nullptr);
}

int main()
{
	try_each_way(leave);
	try_each_way(tail);
	try_each_way(tail_by_pointer);
	std::printf("%ld %d %d\n", tail_into_library("ff"), factorial(4), depth());
	for (int n = 0; n < 6; n++)
		std::printf("%d\n", choose(n, 10));
	std::printf("%d\n", split(1));
	std::printf("%d\n", split(-1));
}
