import pytest

from wellworn.adapters.redis.database import Database
from wellworn.errors import InvalidInput


@pytest.mark.parametrize("mark", "/?#")
def test_a_url_that_cannot_be_read_shows_no_part_of_its_password(mark):
    with pytest.raises(InvalidInput, match="percent-encoded") as refusal:
        Database(f"redis://:s3cret{mark}more@127.0.0.1:1")
    assert "s3cret" not in str(refusal.value)
