// The recursion makes the runtime move the stack several times.
package main

import "os"

//go:noinline
func descend(depth int) int {
	var ballast [256]int

	if depth == 0 {
		return 0
	}
	ballast[depth%256] = 1
	return descend(depth-1) + ballast[depth%256]
}

func main() {
	os.Exit(descend(100) - 100)
}
