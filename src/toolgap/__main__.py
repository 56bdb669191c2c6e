from toolgap.cli.app import main

main()
