here=/tmp/tmp.V88yK50CGR/project
page=/tmp/tmp.V88yK50CGR/project/.wfexec/runs/20261231-110505-8b4ebd/2-write/page
needs_file=flow.wfsl
