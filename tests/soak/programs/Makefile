# Builds a small program from several objects, and prints their hash and what it computes.
numbers := 1 2 3 4

all: app
	@echo $$(cat *.o app | sha256sum) $$(./app)

app: main.o $(numbers:%=part%.o)
	@gcc $^ -o $@

main.o:
	@echo 'int printf(const char *, ...), f1(), f4(); int main() { printf("%d", f1() + f4()); }' | \
		gcc -O2 -xc -c - -o $@

part%.o:
	@echo 'int f$*() { int n = 0; for (int i = 0; i < 99; i++) n += i * $*; return n; }' | \
		gcc -O2 -xc -c - -o $@
