"""Both parties of Microsoft's APSI in turn, on one thread, with its set for 2^20 x 1,024.

Usage: microsoft_apsi.py SERVER_SET CLIENT_SET OUT
"""

import json
import resource
import sys
import time
from pathlib import Path

import apsi
import apsi.utils

# 1M-1024-cmp, the faster of its two.
PARAMETERS = {
    "table_params": {"hash_func_count": 3, "table_size": 2046, "max_items_per_bin": 101},
    "item_params": {"felts_per_item": 6},
    "query_params": {
        "ps_low_degree": 0,
        "query_powers": [1, 3, 4, 5, 8, 14, 20, 26, 32, 38, 44, 47, 48, 49, 51, 52],
    },
    "seal_params": {
        "plain_modulus": 40961,
        "poly_modulus_degree": 4096,
        "coeff_modulus_bits": [40, 32, 32],
    },
}


def peak_memory() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(server_set: str, client_set: str, out: str) -> None:
    held, asked = (Path(path).read_text().split() for path in (server_set, client_set))
    apsi.utils.set_thread_count(1)
    memory, began = peak_memory(), time.perf_counter()
    server = apsi.UnlabeledServer()
    server.init_db(json.dumps(PARAMETERS))
    server.add_items(held)
    encoded = time.perf_counter()

    client = apsi.UnlabeledClient(json.dumps(PARAMETERS))
    messages = [client.oprf_request(asked)]
    for step in (server.handle_oprf_request, client.build_query, server.handle_query):
        messages.append(step(messages[-1]))
    matches = client.extract_result(messages[-1])
    ended = time.perf_counter()
    Path(out).write_text("".join(f"{item}\n" for item in matches))
    report = {
        "seconds": ended - began,
        "setup_seconds": encoded - began,
        "online_seconds": ended - encoded,
        "bytes": sum(map(len, messages)),
        "memory_bytes": peak_memory() - memory,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
