here=/tmp/tmpzlr6m4gu/project
page=/tmp/tmpzlr6m4gu/project/store/runs/20261231-123450-fbd600/2-write/page
needs_file=flow.wfsl
