here=/tmp/tmpc_b2rymb/project
size=1
page=/tmp/tmpc_b2rymb/project/store/runs/20261226-113553-6e4684/1-write/page
