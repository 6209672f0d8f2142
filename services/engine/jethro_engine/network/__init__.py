"""The Transformer's forward pass, and the backends that do its arithmetic."""
