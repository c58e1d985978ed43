"""Takes over an export's opinions, and its privacy choices as far as they make the account more private."""

import time

from wellworn.adapters.redis.users.accounts import Account
from wellworn.core.opinions import MAX_OPINIONS, Opinions
from wellworn.core.privacy_choices import MAX_PRIVATE_ZONES, PrivacyChoices
from wellworn.errors import InvalidInput
from wellworn.geo import Circle
from wellworn.recording.events import Amendment


def adopting(account: Account, opinions: Opinions, choices: PrivacyChoices) -> Amendment:
    """Zones and opinions of other places are added, and an opt-out is followed."""
    held = account.profile.private_zones
    given = dict.fromkeys(Circle(zone.lat, zone.lon, zone.radius_m) for zone in choices.private_zones)
    zones = (*held, *(zone for zone in given if zone not in held))
    if len(zones) > MAX_PRIVATE_ZONES:
        raise InvalidInput(
            f"private_zones: with those of the export there would be over {MAX_PRIVATE_ZONES}; "
            "remove some of the account's, and import it again"
        )
    shares, changed = None if choices.shares else False, zones if zones != held else None
    judged = opinions.saved | opinions.dismissed
    added = tuple(each for each in choices.places if each.id not in judged)
    if len(judged) + len(added) > MAX_OPINIONS:
        raise InvalidInput(
            f"places: with those of the export there would be over {MAX_OPINIONS:,} saved and dismissed; "
            "remove some of the account's, and import it again"
        )
    return Amendment(user=account.id, at=time.time(), shares=shares, private_zones=changed, opinions=added)
