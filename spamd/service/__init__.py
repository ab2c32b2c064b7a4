"""The product, with no protocol in it."""
