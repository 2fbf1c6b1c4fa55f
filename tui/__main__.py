from loopboard.tui.cli.main import main

main()
