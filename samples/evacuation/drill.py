"""Runs the report with the traffic centre on a real Dask cluster, and kills that while its cameras are recording."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import wfexec

HERE = Path(__file__).parent
CLUSTER = """
import sys, distributed
with distributed.LocalCluster(1, threads_per_worker=2, processes=False, protocol="tcp://", host="127.0.0.1",
                              dashboard_address=None, silence_logs=50) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


def main(store: str | None = None) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-c", CLUSTER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as centre,
    ):
        if not (address := centre.stdout.readline().strip() if centre.stdout else ""):
            sys.exit('The drill needs Dask: pip install "wfstudio[dask]"')
        policy = Path(folder, "policy.wfsl")
        policy.write_text(f'site traffic_centre {{ dask "{address}"; cost 1; transfer 1; patience 2 s }}')
        run = wfexec.submit(HERE / "evacuation.wfsl", policy=policy, store=store)
        while run.state() == "running" and not any(one.data.get("site") == "traffic_centre" for one in run.events()):
            time.sleep(0.05)
        centre.kill()
        print("The traffic centre has been killed.")
        status = run.result()
    if status.state != "done":
        sys.exit(f"The run is {status.state}: {status.fault}")
    print(*status.plans[0].changes, f"Costs: {status.costs}", "", sep="\n")
    print(Path(status.outputs["report"]).read_text("utf-8"))


if __name__ == "__main__":
    main(*sys.argv[1:])
