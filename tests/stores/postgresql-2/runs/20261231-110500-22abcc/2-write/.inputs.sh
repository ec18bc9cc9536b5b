here=/tmp/tmp.V88yK50CGR/project
size=2
page=/tmp/tmp.V88yK50CGR/project/.wfexec/runs/20261231-110500-22abcc/2-write/page
