"""One module for each library that reads or writes files. None is imported until a file needs it."""
