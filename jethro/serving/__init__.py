"""What every service needs in order to run: logs, a life cycle and a gRPC server."""
