"""The icon of each thing, by its name in Material Design Icons, which QtAwesome carries."""

ICON_SET = "mdi6"

ICONS = {
    # Cards
    "python": "language-python",
    "shell": "console-line",
    "command": "console",
    "sql": "database-outline",
    "http": "web",
    "human": "account-outline",
    "compute": "function-variant",
    "wait": "timer-sand-empty",
    "wait signal": "email-outline",
    "send": "send-outline",
    "compose": "auto-fix",
    "workflow": "sitemap-outline",
    "none": "checkbox-blank-circle-outline",
    "missing": "help",
    # Marks
    "repeated": "layers-triple-outline",
    "inside": "chevron-right",
    "planner": "wrench-outline",
    "error": "alert-circle",
    "warning": "alert",
    # Pills
    "start": "play",
    "end": "flag-checkered",
    "stop": "stop",
    "fail": "close-thick",
    "signal": "email-outline",
    "initial": "play",
    "state": "circle-medium",
    "success": "check-bold",
    "failure": "close-thick",
    # Gates
    "and": "plus-thick",
    "choose one": "close-thick",
    "choose some": "radiobox-blank",
    "some of": "radiobox-blank",
    "once": "infinity",
    # Phases
    "queued": "clock-outline",
    "executing": "play",
    "succeeded": "check-bold",
    "failed": "close-thick",
    "cancelled": "minus-thick",
    # Controls
    "open": "folder-open-outline",
    "add": "plus",
    "remove": "close",
    "previous": "chevron-left",
    "next": "chevron-right",
    "find": "magnify",
    "zoom in": "plus",
    "zoom out": "minus",
    "fit": "fit-to-screen-outline",
    "legend": "map-legend",
}
