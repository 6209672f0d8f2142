"""The ways in: XML-RPC, a filter of lines, and a drawing of the lattice."""
