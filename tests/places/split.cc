// Two units, with SECOND defined or not, that share types and inline functions.
namespace shapes
{
struct Point {
	int x, y;
};

struct Line {
	Point from, to;
};

inline int width(const Line &line)
{
	int span = line.to.x - line.from.x;

	return span < 0 ? -span : span;
}
} // namespace shapes

struct Hidden;
extern "C" int getppid(void);
extern Hidden *hidden;
int measure(const shapes::Line *line, int times);

#ifdef SECOND
struct Hidden {
	long secret;
} one = { 42 }, *hidden = &one;

static inline __attribute__((always_inline)) int ask(int step)
{
	return !getppid() + step;
}

__attribute__((noinline)) int measure(const shapes::Line *line, int times)
{
	int total = 0;

	for (int i = 0; i < times; i++)
		total += ask(shapes::width(*line));
	return total;
}
#else
int main(int count, char **)
{
	shapes::Line line = { { 1, 2 }, { 3 + count, 6 } };

	return measure(&line, count + 1) != 6 || !hidden;
}
#endif
