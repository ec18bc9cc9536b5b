here=/tmp/tmp.V88yK50CGR/project
size=1
page=/tmp/tmp.V88yK50CGR/project/.wfexec/runs/20261231-110501-25fd37/1-write/page
