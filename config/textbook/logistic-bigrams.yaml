# Logistic regression on words and bigrams, by SGD with a fixed rate and L2. See docs/textbook.md.
features:
  groups: [words, bigrams]
  boundaries: true     # bigrams with <s> and </s>
  punctuation: true
  counts: true
  normalise: false
  hints: false
  padding_guard: false
model:
  use: logistic
  steps: fixed
  rate: 0.02           # one sigmoid at 0.02 is a two-label softmax at 0.01
  l2: 0.0000194        # a penalty of C = 0.1 on the whole likelihood: C / 2 / 2,581 training posts
  table_bits: 24       # so that few words share a row
  half_life_days: null
  replay: 0
