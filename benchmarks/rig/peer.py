"""trackintel on a folder of GeoLife users, as its documentation would have it. Prints what detection took."""

import json
import sys
import time

from trackintel.io import read_geolife

if __name__ == "__main__":
    fixes, _ = read_geolife(sys.argv[1])
    began, began_cpu_s = time.perf_counter(), time.process_time()
    _, stays = fixes.generate_staypoints(
        dist_threshold=200, time_threshold=20, gap_threshold=24 * 60, include_last=True
    )
    print(json.dumps([len(stays), time.perf_counter() - began, time.process_time() - began_cpu_s]))
