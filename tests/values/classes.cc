/* C++: bases, references, namespaces, templates, and the library's common classes. */
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kinds.h"

volatile long sink;

namespace shop
{
enum class Colour : unsigned char {
	Red,
	Blue = 200
};

int opened = 3;

struct Named {
	std::string name = "pen";
};

struct Priced {
	double price = 1.5;
};

struct Shared {
	int stock = 9;
};

struct Item : Named, Priced, virtual Shared {
	Colour colour = Colour::Blue;
	static int made;

	int sell(const int &count, std::string_view buyer, std::string note);
};

int Item::made = 17;

KEPT int Item::sell(const int &count, std::string_view buyer, std::string note)
{
	sink = count + buyer.size() + buyer[0] + note.size() + opened + made;
	return stock - count;
}
} // namespace shop

int opened = 100;

KEPT std::string label(std::vector<int> &sizes, std::unique_ptr<shop::Item> &item)
{
	sink = sizes[1] + item->stock;
	return std::string("a\0b", 3);
}

struct Discounted : shop::Named, shop::Priced {
	double price = 1;
} discounted;

template <typename Number> KEPT void widths(Number number)
{
	sink = number;
}

int main()
{
	auto item = std::make_unique<shop::Item>();
	std::vector<int> sizes{ 4, 5, 6 };

	item->sell(2, std::string_view("Annabel", 3), "a note that is too long to be inline");
	sink = label(sizes, item).size();
	widths<signed char>(-1);
	widths<unsigned int>(4000000000);
	widths<short>(-300);
}
