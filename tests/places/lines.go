// A comment after a statement gives the runs of its line.
package main

type counter struct{ n int }

var sink int

func small(n int) {
	sink += n // 11
}

//go:noinline
func leaf(n int) int {
	return n + sink // 5
}

//go:noinline
func (c *counter) add(a, b int) { // 6
	c.n += a // 6
	small(b)
	c.n += deep(0) // 6
}

//go:noinline
func apply[E any](list []E, f func(E) E) { // 2
	for i := range list { // 2
		list[i] = f(list[i]) // 5
	}
}

// Its stack grows, and each time its prologue runs again.
//
//go:noinline
func deep(n int) int { // 307
	var pad [200]int
	pad[n%200] = n // 307
	if n == 0 {    // 307
		return 0 // 7
	}
	return deep(n-1) + pad[sink%200] // 300
}

//go:noinline
func finish(done chan int) {
	done <- 1 // 1
}

func main() { // 1
	c := &counter{}
	next := func(n int) int { // 1
		sink += n // 3
		return n + c.n
	}
	for i := 0; i < 5; i++ { // 1
		c.add(leaf(i), 2) // 5
		small(i)          // 5
	}
	apply([]int{1, 2, 3}, next)
	apply([]string{"a", "b"}, func(s string) string { // 1
		return s + "x" // 2
	})
	c.add(1, 2)
	done := make(chan int)
	go finish(done) // 1
	<-done
	deep(300) // 1
}
