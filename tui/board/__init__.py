"""The live board, a Textual app. It only reads; what the person asks for goes through the inbox."""
