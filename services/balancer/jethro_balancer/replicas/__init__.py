"""How several balancers divide the slots of the same engines."""
