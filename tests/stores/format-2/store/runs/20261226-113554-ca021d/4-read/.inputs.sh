here=/tmp/tmpc_b2rymb/project
page=/tmp/tmpc_b2rymb/project/store/runs/20261226-113554-ca021d/2-write/page
needs_file=flow.wfsl
