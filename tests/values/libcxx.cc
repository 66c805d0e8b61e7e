// Types with the names and layouts that libc++ gives its containers.
#include <stddef.h>

namespace std
{
template <typename T, typename Allocator = void> struct vector {
	T *__begin_, *__end_, *__cap_;
};

template <> struct vector<bool> {
	size_t *__begin_, __size_, __cap_;
};

template <typename T, size_t N> struct array {
	T __elems_[N];
};

template <typename T> struct array<T, 0> {
	char __elems_[sizeof(T)];
};

template <typename T> struct optional {
	union {
		T __val_;
		char __null_state_;
	};
	bool __engaged_;
};

template <typename T, typename Traits = void> struct basic_string {
	union {
		struct {
			size_t __cap_, __size_;
			const T *__data_;
		} __l;
		struct {
			unsigned char __size_;
			T __data_[23];
		} __s;
	} __rep_;
};
} // namespace std

std::basic_string<char> texts[2];
size_t word = 5;

struct All {
	std::vector<std::basic_string<char>> words = { texts, texts + 2, texts + 2 };
	std::vector<bool> bits = { &word, 3, 1 };
	std::array<short, 2> pair = { 1, 2 };
	std::array<int, 0> empty = { "abc" };
	std::optional<int> some = { { 7 }, true }, none = { { 7 }, false };
} all;

int main()
{
	texts[0].__rep_.__s = { 2 << 1, { 'a', 'b', 'c' } };
	texts[1].__rep_.__l = { 32 | 1, 11, "on the heap, and more" };
	asm volatile("nop"); // filled
}
