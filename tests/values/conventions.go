package main

import "runtime"

type file struct{ id int }

//go:noinline
func eleven(a, b, c, d, e, f, g, h, i, j, k int) int {
	return a + b + c + d + e + f + g + h + i + j + k
}

//go:noinline
func read(from *file, into []byte) (n int, err error) {
	return copy(into, "ok"), nil
}

//go:noinline
func split(text string, length int) (string, float64) {
	return text[:length], float64(len(text)) / 2
}

//go:noinline
func blank(_ bool, a int32, _ float64, text string, b int) int {
	return int(a) + len(text) + b
}

// Before Go 1.22, the debug information lacks these blanks, and they fit into padding.
//
//go:noinline
func padded(a [2]byte, _ [2]byte, b [2]byte) {}

//go:noinline
func crowded(a, b, c, d, e, f, g, h, i int, used, _, unused int8) int8 { return used }

var total = 42
var escaped [2]*int

//go:noinline
func locals(n int, pair [2]int) int {
	grow(0) // nothing is set
	sums := [3]int{n, pair[0], pair[1]}
	shared := n + 1
	escaped = [2]*int{&shared, &n}
	n += 10
	grow(0) // all are set
	escaped = [2]*int{&n, &shared}
	return sums[n%3] + pair[n%2] + total
}

//go:noinline
func adder(x int) func(int) int {
	return func(y int) int { return x + y }
}

//go:noinline
func grow(depth int) byte {
	var room [1000]byte
	if depth > 0 {
		room[depth] = grow(depth - 1)
	}
	runtime.Gosched()
	return room[depth/2]
}

// The slot is in the caller's frame, and is written after the stack has moved.
//
//go:noinline
func moves(n int, slot *int) int {
	grow(n % 40)
	*slot = 3 * n
	return 2 * n
}

func main() {
	eleven(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	read(&file{7}, make([]byte, 8))
	split("hello", 3)
	blank(true, 2, 3, "four", 5)
	padded([2]byte{1, 2}, [2]byte{3, 4}, [2]byte{5, 6})
	crowded(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
	total += locals(7, [2]int{8, 9})
	adder(40)(2)

	done := make(chan int)
	for n := 0; n < 200; n++ {
		go func(n int) {
			slot := -1
			done <- moves(n, &slot)
		}(n)
	}
	for n := 0; n < 200; n++ {
		<-done
	}
}
