"""The four lists. Each merges what the sources in view give, and a longer one begins with every shorter."""

from wellworn.finding.lists.interesting import best
from wellworn.finding.lists.near import nearby
from wellworn.finding.lists.personal import recommended

__all__ = ["best", "nearby", "recommended"]
