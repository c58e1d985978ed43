import pytest

from wellworn.core.names import valid_name
from wellworn.errors import InvalidInput


@pytest.mark.parametrize("name", ["علی\u200cپور", "ශ්\u200dරී", "👩\u200d🚀", "山田\u3000太郎"])
def test_a_name_may_be_spelt_as_its_script_spells_it(name):
    assert valid_name(name) == name


@pytest.mark.parametrize("name", ["\u200d", "an\u200ca", "ana\u200d", "太郎\u3000", "é\u202e", "é\x1b[2J"])
def test_a_name_hides_nothing(name):
    with pytest.raises(InvalidInput, match="printable"):
        valid_name(name)
