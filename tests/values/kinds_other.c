/* A second unit for kinds.c. */
#include "kinds.h"

struct hidden {
	int secret;
};

volatile long sink;
int counter = -3;
const char *const greeting = "hello";
static volatile unsigned char other_static = 250;
static volatile short own_static = 8;

struct hidden *hidden_new(void)
{
	static struct hidden hidden = { 42 };

	sink = other_static + own_static;
	return &hidden;
}
