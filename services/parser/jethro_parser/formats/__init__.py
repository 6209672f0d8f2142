"""Document formats. Each is a module that turns a `Source` into a `Document`; see `readers.Reader`."""
