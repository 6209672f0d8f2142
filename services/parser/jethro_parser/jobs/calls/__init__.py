"""What carries a job's messages to a balancer: a gRPC call of its own, or a place in one that small jobs share."""
