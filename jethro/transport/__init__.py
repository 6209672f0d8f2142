"""What both ends of a gRPC connection share: addresses, channel options, credentials and traces."""
