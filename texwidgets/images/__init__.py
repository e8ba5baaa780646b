"""Files and arrays in; labelled pixels and their validity out."""
