"""The product, with no protocol in it. Doors call `Service`, which the packages in here never import."""
