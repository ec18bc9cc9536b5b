"""Tests that a file keeps its place among a function's outputs, and its origin among the copies of a task."""

import wfexec


def test_a_function_may_return_its_file_beside_a_record(project):
    text = """workflow W -> (metrics: record) {
        task fit -> (model: file, metrics: record) { python "steps:fit" }
        start enables fit; fit enables end(metrics = fit.metrics) }"""
    steps = "def fit(model):\n    open(model, 'w').close()\n    return {'model': model, 'metrics': {'r2': 0.5}}\n"
    assert wfexec.run(project.flow(text, steps)).outputs == {"metrics": {"r2": 0.5}}


def test_why_traces_a_file_to_the_one_copy_that_it_came_from(project):
    flow = project.flow("""workflow W -> (sorted: list[file]) {
        task map -> (sam: file = sample + ".sam") { for each sample in ["A", "B", "C"]; shell 'touch "$sam"' }
        task sort -> (bam: file = name(sam) + ".bam") { for each sam in map.sam; shell 'cat "$sam" > "$bam"' }
        start enables map; map enables sort; sort enables end(sorted = sort.bam) }""")
    told = project.wfexec("why", flow, wfexec.run(flow).outputs["sorted"][1]).stdout
    assert [f"map[{sample}]" in told for sample in "ABC"] == [False, True, False]
