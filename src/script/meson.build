plugin_folder = get_option('prefix') / 'lib/spoor'

paths = configuration_data()
paths.set_quoted('PLUGIN_FOLDER', plugin_folder)

script_sources = files('arguments.c', 'binding.c', 'field_names.c', 'fields.c', 'host.c',
  'language.c', 'notices.c', 'routes.c', 'samples.c', 'services.c', 'skeleton.c', 'value_builder.c',
  'values.c')
script_sources += configure_file(output: 'paths.h', configuration: paths)

as_c_string = '''
import json, sys
print(f"const char {sys.argv[1]}[] = {json.dumps(open(sys.argv[2]).read())};")
'''
foreach language : ['python', 'perl']
  script_sources += custom_target(input: language / 'skeleton.in', output: language + '_skeleton.c',
    command: [python, '-c', as_c_string.strip().replace('\n', ';'), language + '_skeleton', '@INPUT@'], capture: true)
endforeach

# The helper modules go where scripts look for perf's: [source, folder].
helpers = []

# The interpreter that runs the build is also the one to embed, whichever is first on the PATH.
python_version = run_command(python, '-c', 'import sys; print("%d.%d" % sys.version_info[:2])', check: true)
libpython = dependency('python-@0@-embed'.format(python_version.stdout().strip()),
  required: get_option('python'), include_type: 'system')
if libpython.found()
  shared_module('python', 'python/convert.c', 'python/engine.c', name_prefix: '',
    c_args: '-DPYTHON_PROGRAM="@0@"'.format(python.full_path()),
    include_directories: includes, dependencies: libpython, gnu_symbol_visibility: 'hidden',
    install: true, install_dir: plugin_folder)
  foreach name : ['Core.py', 'EventClass.py', 'Util.py']
    helpers += [['python' / name, 'scripts/python/Perf-Trace-Util/lib/Perf/Trace']]
  endforeach
endif

perl = find_program('/usr/bin/perl', 'perl', required: get_option('perl'))
libperl = dependency('', required: false)
if perl.found()
  perl_core = run_command(perl, '-MConfig', '-e', 'print "$Config{archlibexp}/CORE"', check: true).stdout()
  # Arch keeps the library beside its headers, where neither the linker nor the loader looks.
  libperl_folder = import('fs').exists(perl_core / 'libperl.so') ? perl_core : ''
  libperl = cc.find_library('perl', dirs: libperl_folder != '' ? libperl_folder : [], required: get_option('perl'))
endif
if libperl.found()
  perl_flags = run_command(perl, '-MConfig', '-e', 'print $Config{ccflags}', check: true).stdout().split()
  shared_module('perl', 'perl/convert.c', 'perl/engine.c', name_prefix: '',
    c_args: perl_flags + ['-isystem', perl_core],
    include_directories: includes, dependencies: libperl, gnu_symbol_visibility: 'hidden',
    install: true, install_dir: plugin_folder, install_rpath: libperl_folder)
  foreach name : ['Context.pm', 'Core.pm', 'Util.pm']
    helpers += [['perl/Perf/Trace' / name, 'scripts/perl/Perf-Trace-Util/lib/Perf/Trace']]
  endforeach
  helpers += [['perl/Spoor/Host.pm', 'scripts/perl/Perf-Trace-Util/lib/Spoor']]
endif

foreach helper : helpers
  install_data(helper[0], install_dir: plugin_folder / helper[1])
  # Meson's outputs cannot be in subfolders, so an empty file stands for the copy.
  custom_target(input: helper[0], output: '@PLAINNAME@.copied', capture: true, build_by_default: true,
    command: ['install', '-D', '-m', '644', '-t', meson.current_build_dir() / helper[1], '@INPUT@'])
endforeach

summary({'Python scripts': libpython.found(), 'Perl scripts': libperl.found()}, bool_yn: true)
