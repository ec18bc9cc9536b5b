here=/tmp/tmp08c4j647/project
size=2
page=/tmp/tmp08c4j647/project/store/runs/20261231-202023-813fc0/2-write/page
