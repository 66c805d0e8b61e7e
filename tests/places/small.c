/* The tests of messages and listings rely on the numbers of these lines. */
struct request {
	int id;
	const char *name;
};

int total;

int handle(struct request *request, int length)
{
	int doubled = length * 2;

	total += doubled;
	return request->id + doubled;
}

static inline __attribute__((always_inline)) int handle_inline(int value)
{
	return value + total;
}

int drain(volatile int *count)
{
	do {
		--*count;
	} while (*count > 0);
	return 0;
}

int main(void)
{
	struct request request = { 7, "seven" };

	for (int i = 1; i <= 3; i++) {
		volatile int count = 4;

		total += handle_inline(handle(&request, i)) + drain(&count);
	}
	return 0;
}
