from loopboard.tui.cli.entry import main

main()
