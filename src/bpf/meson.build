bpf_arguments = [
  '-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-D__TARGET_ARCH_' + host_machine.cpu_family(),
  '-Wall', '-Wextra', '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  get_option('werror') ? '-Werror' : [],
  # The C library's headers would take BPF for i386.
  '-ffreestanding',
  '-I', meson.project_source_root() / 'src', '-I', meson.project_source_root() / 'include',
  # Debian has asm/ here. Others have it in /usr/include, where clang looks anyway.
  '-idirafter', '/usr/include' / build_machine.cpu_family() + '-linux-gnu',
]

skeletons = []
foreach name, recipe : {
  'identify': ['identify.bpf.c', []],
  'trace': ['trace.bpf.c', ['-DVARIANT=VARIANT_LEAN']],
  'trace_full': ['trace.bpf.c', ['-DVARIANT=VARIANT_FULL']],
  'trace_paths': ['trace.bpf.c', ['-DVARIANT=VARIANT_PATHS']],
  'trace_record': ['trace.bpf.c', ['-DVARIANT=VARIANT_RECORD']],
}
  object = custom_target(name + '.bpf.o',
    input: recipe[0],
    output: name + '.bpf.o',
    depfile: name + '.bpf.d',
    command: [clang, bpf_arguments, recipe[1], '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])

  # Linking drops the DWARF, and keeps the BTF.
  linked = custom_target(name + '.linked.o',
    input: object,
    output: name + '.linked.o',
    command: [bpftool, 'gen', 'object', '@OUTPUT@', '@INPUT@'])

  skeletons += custom_target(name + '.skel.h',
    input: linked,
    output: name + '.skel.h',
    capture: true,
    command: [bpftool, 'gen', 'skeleton', '@INPUT@', 'name', name + '_bpf'])
endforeach
