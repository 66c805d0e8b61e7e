page_source = custom_target('page',
  input: files('page/page.html', 'page/page.css', 'page/format.js', 'page/data.js', 'page/summary.js',
               'page/tracks.js', 'page/painter.js', 'page/timeline.js', 'page/flame.js', 'page/main.js'),
  output: 'page_text.c',
  command: [python, files('../../../scripts/embed-page'), '@OUTPUT@', '@INPUT@'])
