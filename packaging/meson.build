# What is installed beside the binary and the plug-ins.
data_folder = get_option('datadir')
doc_folder = data_folder / 'doc/spoor'

install_headers('../include/spoor/trace.h', subdir: 'spoor')
import('pkgconfig').generate(name: 'spoor', description: 'Marks for the spoor tracer: <spoor/trace.h>',
  install_dir: data_folder / 'pkgconfig')

install_data('../README.md', install_dir: doc_folder)
install_subdir('../docs', install_dir: doc_folder)
install_subdir('../examples', install_dir: doc_folder, exclude_directories: '__pycache__')

install_data('completion.bash', rename: 'spoor', install_dir: data_folder / 'bash-completion/completions')
install_data('completion.zsh', rename: '_spoor', install_dir: data_folder / 'zsh/site-functions')

# Each page of the manual that users need, and the man page that it becomes.
man_pages = {
  'tracing': 'spoor.1',
  'summary': 'spoor-summary.1',
  'scripts': 'spoor-script.1',
  'export': 'spoor-export.1',
  'probes': 'spoor-probe.1',
  'recording': 'spoor-record.1',
}
foreach topic : ['arm64', 'backtraces', 'coming-from', 'containers', 'json', 'kernel-probes', 'limits', 'marks', 'perf-data',
                 'probe-values', 'strace', 'tampering', 'tour', 'trace-data', 'tracepoints', 'usdt', 'without-root']
  man_pages += {topic: 'spoor-@0@.7'.format(topic)}
endforeach

man_sources = []
man_names = []
foreach topic, name : man_pages
  man_sources += files('../docs' / topic + '.md')
  man_names += name
endforeach
man_names += ['spoor-report.1', 'spoor-list.1', 'spoor-doctor.1']

man_folders = []
foreach name : man_names
  man_folders += get_option('mandir') / 'man' + name.split('.')[1]
endforeach

custom_target('man pages', input: man_sources, output: man_names,
  command: [python, files('../scripts/make-man-pages'), '--version', meson.project_version(),
            meson.is_cross_build() ? [] : ['--program', spoor_program],
            '--sources', '@INPUT@', '--pages', '@OUTPUT@'],
  install: true, install_dir: man_folders)
