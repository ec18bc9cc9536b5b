here=/tmp/tmp08c4j647/project
page=/tmp/tmp08c4j647/project/store/runs/20261231-202025-8fe341/2-write/page
needs_file=flow.wfsl
