here=/tmp/tmp08c4j647/project
size=2
page=/tmp/tmp08c4j647/project/store/runs/20261231-202022-745153/2-write/page
