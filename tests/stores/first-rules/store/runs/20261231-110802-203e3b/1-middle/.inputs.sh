here=/tmp/tmp.0U4C8yNvCP/project
needed=go
awaited=flow.wfsl
