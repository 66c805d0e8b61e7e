"""What the tests share: finding the tracers, running them, and comparing what they print."""
