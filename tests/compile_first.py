"""Fills the cache of compiled code, which each of the tests' many processes would else compile for itself.

Meanwhile it fetches the servers, for which they would all wait.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import wellworn_query.service  # noqa: F401  # functions with a signature are compiled on import
from tests.made_up_town import write_town
from tests.unit.recommending.city import City
from wellworn.finding import place_filter
from wellworn.formats.catalogs.extract import read_map
from wellworn.model import build_model
from wellworn.planning import solver
from wellworn.settings import Settings
from wellworn.tracking.detector import detect_stays
from wellworn.tracking.fixes import no_fixes
from wellworn_cli.local import programs


def compile_all():
    with TemporaryDirectory() as folder:
        read_map(write_town(Path(folder, "town.osm")))
    detect_stays(no_fixes())
    place_filter.warm_up()
    solver.warm_up()
    city = City.scattered("ABCDEFGHIJKLMN").add_wanderers(60)
    build_model(city.travellers, city.catalog).guide.warm_up()


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:  # the tests that need a server report a failure to fetch it
        for fetch in (programs.redis_server, programs.kafka_jars):
            pool.submit(fetch, Settings().cache_dir)
        compile_all()
