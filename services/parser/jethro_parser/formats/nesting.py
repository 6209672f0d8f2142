"""The limit on how deeply markup nests."""

from jethro.errors import past_limit


def check_nesting(depth: int, max_nesting: int) -> None:
    if depth > max_nesting:
        raise past_limit(f"the markup is nested over {max_nesting} deep; look for tags left open", "max_nesting")
