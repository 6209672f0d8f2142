"""What the service around the engines costs in CPU time, beside the last release."""
