executable('empty_hooks', 'empty_hooks.c', dependencies: libbpf)
executable('probe_hits', 'probe_hits.c', dependencies: libbpf, c_args: '-g')
