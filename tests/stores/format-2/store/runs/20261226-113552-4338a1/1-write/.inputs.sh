here=/tmp/tmpc_b2rymb/project
size=1
page=/tmp/tmpc_b2rymb/project/store/runs/20261226-113552-4338a1/1-write/page
