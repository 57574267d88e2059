from whyso.cli import main

main(prog_name="whyso")
