"""The balancer: decides which sentence runs next, and on which engine."""
