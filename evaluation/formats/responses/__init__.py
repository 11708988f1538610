"""Parses a language model's response in stages. Unparsable text yields no result.

1. `unwrapping` extracts the completions from an API's or a library's wrapper.
2. `cleaning` removes reasoning, special tokens and markup.
3. `json_values`, `records` and `outline` find the structure.
4. `triplets`, `sentences` and `summaries` extract the predictions, with the labels of a `lexicon`.

`parser` combines the stages.
"""
