"""One module a command; `tablesight.cli` imports each only when it is asked for."""
