from tablesight.cli import main

main(prog_name="tablesight")
