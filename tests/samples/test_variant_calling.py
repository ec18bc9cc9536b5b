"""Takes the variant-calling sample through a day's work, on the real bwa, samtools and bcftools."""

import json
import shutil

import pytest

import wfexec
from support import ROOT, eventually

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bwa, samtools and bcftools"),
]
COMMAND = ("variants.wfsl", "--reuse", "--out", "results")
WAIT = 'touch "$(dirname "$0")/../waiting"; until [ -e "$(dirname "$0")/../go" ]; do sleep 0.05; done\n'


def jobs_of(sample):
    return {f"align[{sample}]/{task}" for task in ("sequence", "map", "sort")}


def jobs_that_ran():
    return {
        title
        for repeat in wfexec.open_run("variants.wfsl").status().reuse.again
        for title in repeat.copies or [repeat.task]
    }


def tree_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".json")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_each_change_runs_exactly_its_jobs_and_leaves_the_tree_of_a_fresh_run(project, tmp_path_factory):
    shutil.copytree(ROOT / "samples/variant_calling", project.folder, dirs_exist_ok=True)
    flow, script = project.folder / "variants.wfsl", project.folder / "call.sh"

    def run_again():
        predicted = project.json(*COMMAND, "--dry-run")["reuse"]
        result = project.json(*COMMAND)
        would_run = {repeat["task"] for repeat in predicted["again"]}
        assert would_run <= {repeat["task"] for repeat in result["reuse"]["again"]} <= {*would_run, *predicted["maybe"]}
        ran = jobs_that_ran()
        fresh = tmp_path_factory.mktemp("fresh")
        outputs = project.json("variants.wfsl", "--store", fresh / "store", "--out", fresh / "results")["outputs"]
        assert tree_of(project.folder / "results") == tree_of(fresh / "results")
        assert result["outputs"]["found"] == outputs["found"]
        assert not list((project.folder / ".wfexec").rglob("*.sam"))
        return ran, [outputs[name] for name in ("found", "missed", "spurious")]

    everything = {"genome", "index", "call", "score"}.union(*map(jobs_of, ("liver", "lung", "skin")))
    assert run_again() == (everything, [15, 0, 0])
    assert sorted(tree_of(project.folder / "results"))[:3] == [
        "calls/all.vcf",
        "liver/sorted.bam",
        "liver/sorted.bam.bai",
    ]
    assert run_again() == (set(), [15, 0, 0])

    # A sample is added in the middle of the sheet.
    edit(project.folder / "samples.csv", "lung,", "kidney,22,3\nlung,")
    assert run_again() == ({*jobs_of("kidney"), "call", "score"}, [18, 0, 0])

    # The script is edited while it runs, so its result counts for neither version.
    edit(script, "shift\n", "shift\n" + WAIT)
    engine = project.start(*COMMAND, "--json")
    eventually((project.folder.parent / "waiting").exists)
    replacement = project.write("new.sh", script.read_text().replace(" -mv ", " -mv --ploidy 1 "))
    replacement.replace(script)
    (project.folder.parent / "go").touch()
    assert "call.sh changed while it was being read" in json.loads(engine.communicate()[0])["warnings"][0]
    assert run_again() == ({"call", "score"}, [18, 0, 0])

    # A step fails for one sample, and is mended.
    edit(flow, "shell 'samtools sort", 'shell \'[ "$name" != lung ]; samtools sort')
    failed = project.json(*COMMAND, "--keep-going", code=1)
    assert (list(failed["failures"]), failed["tasks"]["align/sort"]) == (["align[lung]/sort"], {"done": 3, "failed": 1})
    assert (project.folder / "results" / "INCOMPLETE.txt").exists()
    edit(flow, '[ "$name" != lung ]; ', "")
    assert run_again() == (set(), [18, 0, 0])

    # A mistake in one row fails that sample, and mending the row runs only that one.
    edit(project.folder / "samples.csv", "skin,20,5", "skin,20,5000")
    assert "(for the item skin)" in project.json(*COMMAND, code=1)["fault"]["message"]
    edit(project.folder / "samples.csv", "skin,20,5000", "skin,20,7")
    assert run_again() == ({*jobs_of("skin"), "call", "score"}, [20, 0, 0])
