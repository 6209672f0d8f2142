"""XML-RPC over HTTP, as Moses speaks it."""
