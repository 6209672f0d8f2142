"""The HTTP way in: a thin shell that turns the requests of several APIs into jobs. Start reading at `gateway.py`."""
