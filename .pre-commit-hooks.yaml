- id: quantize-compress
  name: compress pictures
  description: Replace each picture that can be made smaller.
  entry: quantize compress --in-place
  language: python
  files: &pictures (?i)\.(png|apng|gif|webp|jpe?g|jpe|jfif)$
  require_serial: true # It uses every processor by itself.

- id: quantize-check
  name: check that pictures are compressed
  description: Fail if a picture would shrink by more than a trifle. Nothing is changed.
  entry: quantize compress --check
  language: python
  files: *pictures
  require_serial: true
