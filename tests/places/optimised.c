/* A small machine, in which compilers merge, move, copy and skip the code of lines. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))

struct machine {
	const char *next;
	long stack[16];
	int top;
	long steps;
	long *cells;
};

void *volatile keep;

KEPT char *get(int size)
{
	return malloc(size);
}

void *make(int size, long offset)
{
	char *start = get(size);
	char *place = start + offset; /* lost */
	*place = 1;
	return keep = place;
}

void *(*volatile make_indirectly)(int, long) = make;

KEPT void *make_plain(int size)
{
	return make(size, 0);
}

static void push(struct machine *machine, long value)
{
	if (machine->top == 16)
		abort();
	machine->stack[machine->top++] = value;
}

static long pop(struct machine *machine)
{
	if (!machine->top)
		return 0;
	return machine->stack[--machine->top];
}

static int accept(struct machine *machine, char wanted)
{
	if (*machine->next != wanted)
		return 0;
	machine->next++;
	return 1;
}

KEPT long sum_cells(const struct machine *machine, int count)
{
	long *cells = machine->cells;
	long sum = 0;

	if (count < 1)
		return -1;
	for (int i = 0; i < count; i++)
		sum += cells[i] * (i + machine->top);
	return sum;
}

KEPT void skip_digits(struct machine *machine)
{
	long number = 0;

	while (*machine->next >= '0' && *machine->next <= '9')
		number = 10 * number + *machine->next++ - '0';
	push(machine, number);
}

KEPT void show(const char *what, long value)
{
	printf("%s %ld\n", what, value);
}

KEPT int step(struct machine *machine)
{
	long right = 0;

	machine->steps++;
	switch (*machine->next++) {
	case '+':
		right = pop(machine);
		push(machine, pop(machine) + right);
		break;
	case '-':
		right = pop(machine);
		push(machine, pop(machine) - right);
		break;
	case '#':
		skip_digits(machine);
		break;
	case 's':
		push(machine, sum_cells(machine, pop(machine)));
		break;
	case 'p':
		show("top", pop(machine));
		break;
	case 'n':
		show("steps", machine->steps);
		break;
	case '?':
		if (accept(machine, 'a'))
			show("a", 1);
		else if (accept(machine, 'b'))
			show("b", 2);
		else if (accept(machine, 'c'))
			show("c", 3);
		break;
	default:
		return 0;
	}
	return 1;
}

KEPT void visit(int depth)
{
	if (!depth)
		return;
	show("depth", depth);
	visit(depth / 3);
	visit(depth - 1);
}

int main(void)
{
	long cells[] = { 3, 1, 4, 1, 5, 9, 2, 6 };
	struct machine machine = { "#12#30+p#7#2-pn#5sp#0sp+p?a?b?b?c?c?c?#3s#1+pn",
				   .cells = cells };

	while (step(&machine))
		continue;
	for (int i = 0; i < 10; i++)
		free(make_plain(8));
	make_indirectly(8, 1);
	visit(4);
	return 0;
}
