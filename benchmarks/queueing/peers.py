"""The clinic in SimPy or in Ciw, keeping each task's waits. Prints what `wfexec simulate --json` would."""

import json
import random
import sys
from statistics import fmean

STATIONS = {"register": (1, 4), "examine": (3, 14), "lab": (2, 20), "treat": (4, 18)}  # servers, and mean minutes
GAP, LAB_SHARE = 6, 0.4

Times = tuple[list[float], dict[str, list[float]]]  # each case's stay, and the waits at each task


def in_simpy(cases: int) -> Times:
    import simpy

    clock, stays = simpy.Environment(), list[float]()
    waits: dict[str, list[float]] = {name: [] for name in STATIONS}
    stations = [(simpy.Resource(clock, servers), 1 / mean, waits[name]) for name, (servers, mean) in STATIONS.items()]
    without_lab = [*stations[:2], stations[3]]

    def visit():
        arrived = clock.now
        for resource, rate, noted in stations if random.random() < LAB_SHARE else without_lab:
            joined = clock.now
            with resource.request() as turn:
                yield turn
                noted.append(clock.now - joined)
                yield clock.timeout(random.expovariate(rate))
        stays.append(clock.now - arrived)

    def arrive():
        for _ in range(cases):
            clock.process(visit())
            yield clock.timeout(random.expovariate(1 / GAP))

    random.seed(0)
    clock.process(arrive())
    clock.run()
    return stays, waits


def in_ciw(cases: int) -> Times:
    import ciw

    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(1 / GAP), None, None, None],
        service_distributions=[ciw.dists.Exponential(1 / mean) for _, mean in STATIONS.values()],
        number_of_servers=[servers for servers, _ in STATIONS.values()],
        routing=[[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, LAB_SHARE, 1 - LAB_SHARE], [0.0, 0.0, 0.0, 1.0], [0.0] * 4],
    )
    ciw.seed(0)
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_customers(cases, method="Complete")
    visits = [one.data_records for one in simulation.nodes[-1].all_individuals]
    waits = {
        name: [step.waiting_time for visit in visits for step in visit if step.node == node]
        for node, name in enumerate(STATIONS, start=1)
    }
    return [visit[-1].exit_date - visit[0].arrival_date for visit in visits], waits


if __name__ == "__main__":
    stays, waits = {"simpy": in_simpy, "ciw": in_ciw}[sys.argv[1]](int(sys.argv[2]))
    tasks = {name: {"wait": {"mean": 60 * fmean(times)}} for name, times in waits.items()}
    found = {"cases": {"finished": len(stays)}, "cycle_time": {"mean": 60 * fmean(stays)}, "tasks": tasks}
    print(json.dumps({"scenarios": {"steady": found}}))
