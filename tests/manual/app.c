/* The ./app of the manual: it has the functions, lines and variables that the examples name. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <spoor/trace.h>

struct request {
	int id;
	char *text;
};

struct connection {
	struct {
		struct {
			unsigned short sport, dport;
		} in;
	} base;
	const char *name;
};

static int parse_number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

int parse(const char *text, struct request *req)
{
	size_t size = strlen(text) + 1;

	req->text = malloc(size);
	if (!req->text)
		return -1;
	memcpy(req->text, text, size);
	req->id = parse_number(text);
	free(req->text);
	req->text = NULL;

	return req->id ?: -1;
}

int handle(struct request *req, const char *name, int len)
{
	char text[16];
	int file = open(name, O_RDONLY);

	trace_printf("request %d for %s", req->id, name);
	if (file >= 0)
		close(file);
	snprintf(text, sizeof(text), "%d", len);
	if (parse(text, req) < 0)
		return -1;

	return req->id;
}

int rcv(struct connection *c, int len)
{
	struct request request = { 1 };

	for (volatile int work = 0; work < 10000000; work++)
		continue;
	usleep(1000);
	c->base.in.sport++;

	return handle(&request, c->name, len);
}

/* Serves a request, and waits for the end of its input. */
int main(void)
{
	struct connection connection = { { { 4000, 80 } }, "index.html" };

	rcv(&connection, 200);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return rcv(&connection, 7) < 0;
}
