here=/tmp/tmp.V88yK50CGR/project
size=1
page=/tmp/tmp.V88yK50CGR/project/.wfexec/runs/20261231-110459-8b7456/1-write/page
