// The standard containers, alone and inside each other.
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#define PROBED extern "C" __attribute__((noinline))

template <typename... T> static void keep(const T &...values)
{
	(..., [](const void *value) { asm volatile("" ::"r"(value) : "memory"); }(&values));
}

struct Point {
	int x, y;
};

struct Order {
	int id;
	std::string name;
	std::vector<Point> points;
	std::optional<std::string> note;
	std::array<std::string, 2> sides;
	std::optional<char> grade;
};

struct Tree {
	int value;
	std::vector<Tree> children;
};

struct Deleter {
	const char *why;

	void operator()(std::vector<int> *numbers) const
	{
		delete numbers;
	}
};

namespace other
{
template <typename T> struct vector {
	T *first, *last, *end;
};
} // namespace other

PROBED void vectors(const std::vector<int> &numbers, const std::vector<std::string> &words,
		    const std::vector<std::vector<short>> &rows, const std::vector<bool> &bits,
		    const std::vector<char> &chars, const std::vector<uint8_t> &bytes)
{
	keep(numbers, words, rows, bits, chars, bytes);
}

PROBED void others(const std::array<int, 5> &five, std::optional<int> some, std::optional<int> none,
		   const std::optional<Point> &point, const std::vector<double> &empty, long index)
{
	keep(five, some, none, point, empty, index);
}

PROBED void nested(const Order *order, const std::vector<Order> &orders, const Tree &tree,
		   const other::vector<int> &foreign, const std::string *text,
		   const std::unique_ptr<std::vector<int>, Deleter> &owned)
{
	keep(order, orders, tree, foreign, text, owned);
}

PROBED void large(const std::vector<long> &numbers, const std::vector<std::string> &words,
		  const std::string &last, const Order *garbage)
{
	keep(numbers, words, last, garbage);
}

PROBED void views(std::span<int> some, std::span<int, 2> two, const std::array<int, 0> &none)
{
	keep(some, two, none);
}

struct Unsound {
	std::vector<int> uneven, backwards;
	std::vector<std::string> wild;
	std::string endless;
} described; // clang describes a class only where it is constructed

PROBED void unsound(const Unsound *all)
{
	keep(all);
}

int main()
{
	std::vector<bool> bits(70);
	Order order = { 7, "pen", { { 1, 2 }, { 3, 4 } }, "fragile", { "left", "right" }, 'A' };
	int three[] = { 1, 2, 3 };
	alignas(Order) unsigned char garbage[sizeof(Order)];

	bits[1] = bits[69] = true;
	vectors({ 1, -2, 3, 4, 5, 6 }, { "one", "", "a string that is not inline" },
		{ { 1 }, {}, { 2, 3 } }, bits, { 'a', '\0', 'b' }, { 'h', 'i' });
	others({ 1, 2, 3, 4, 5 }, 42, std::nullopt, Point{ 8, 9 }, {}, 5);
	nested(&order, { order, { 8 } }, { 1, { { 2, { { 3 } } }, { 4 } } },
	       { three, three + 3, three + 3 }, &order.name,
	       { new std::vector<int>(2, 9), Deleter{ "done" } });
	views(three, std::span(three).first<2>(), {});

	const char *at = (const char *)three, *low = (const char *)4096;
	const char *words[] = { at,	    at + 7,	at + 12, at + 8, at, at + 12, low,
				low + 4096, low + 4096, at,	 at,	 at, at };

	unsound((const Unsound *)words);
	for (size_t i = 0; i < sizeof(garbage); i++)
		garbage[i] = 0xf0 - i;
	large(std::vector<long>(100000, 5), std::vector<std::string>(5000, std::string(100, 'x')),
	      "last", (const Order *)garbage);
}
