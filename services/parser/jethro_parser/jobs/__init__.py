"""One job from its request to its last response: admission, the window of sentences, and the balancer."""
