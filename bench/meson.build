executable('empty_hooks', 'empty_hooks.c', dependencies: libbpf)
