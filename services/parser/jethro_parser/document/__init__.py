"""What every format is read into: passages of prose, their inline marks, and protected spans."""
