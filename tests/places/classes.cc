// C++ names of every kind. Counts as in shapes.c.
#include <cstdio>
#include <string>

#define KEPT __attribute__((noinline))
#define TALLY tallies[__LINE__] = tallies[__LINE__] + 1

static volatile int tallies[200];
static volatile int sink, three = 3;

namespace geometry
{
struct Shape {
	KEPT Shape()
	{
		TALLY; /* Shape::Shape */
	}

	virtual ~Shape()
	{
		TALLY; /* Shape::~Shape */
	}

	KEPT int area() const
	{
		TALLY; /* geometry::Shape::area */
		return three;
	}

	int operator+(int more) const
	{
		TALLY; /* Shape::operator+ */
		return three + more;
	}

	KEPT int operator()(int scale)
	{
		TALLY; /* Shape::operator() */
		return three * scale;
	}

	KEPT std::string label();
};

std::string Shape::label()
{
	TALLY; /* label */
	return "shape";
}

KEPT int scale(int value)
{
	TALLY; /* geometry::scale(int) */
	return value * three;
}

KEPT int scale(const char *text, int value)
{
	TALLY; /* scale(const char *, int) */
	return scale(value) + *text;
}
} // namespace geometry

namespace
{
int hidden(int value)
{
	TALLY; /* hidden */
	return value - three;
}
} // namespace

template <typename Number> Number twice(Number value)
{
	TALLY; /* twice */
	return value + value;
}

static KEPT void fail(int value)
{
	TALLY; /* fail */
	if (value == three)
		throw value;
}

int main()
{
	for (int i = 0; i < three + 2; i++) {
		geometry::Shape local, *volatile made = new geometry::Shape;
		auto add = [&](int more) {
			TALLY;
			sink = i + more;
		};

		TALLY;
		add(local.area() + (local + i) + local(i) + (int)local.label().size());
		sink = geometry::scale(i) + geometry::scale("x", i) + hidden(i);
		sink = twice(i) + (int)twice<long>(sink) + (int)twice<long>(i);
		delete made;
		try {
			fail(i);
		} catch (int) {
			TALLY;
		}
	}
	for (int line = 0; line < 200; line++) {
		if (tallies[line])
			printf("%d %d\n", line, tallies[line]);
	}
}
