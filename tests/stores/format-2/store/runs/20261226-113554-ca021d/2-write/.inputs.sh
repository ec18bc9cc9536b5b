here=/tmp/tmpc_b2rymb/project
size=2
page=/tmp/tmpc_b2rymb/project/store/runs/20261226-113554-ca021d/2-write/page
