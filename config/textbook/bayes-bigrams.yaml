# Multinomial naive Bayes on words and bigrams, with add-one smoothing. See docs/textbook.md.
features:
  groups: [words, bigrams]
  boundaries: true     # bigrams with <s> and </s>
  punctuation: true
  counts: true
  normalise: false
  hints: false
  padding_guard: false
model:
  use: bayes
  bayes: multinomial
  smoothing: 1
  table_bits: 24       # so that few words share a row
  half_life_days: null
  replay: 0
