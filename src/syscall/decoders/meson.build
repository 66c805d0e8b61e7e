decoder_sources = []
foreach area : areas
  subdir(area)
endforeach
