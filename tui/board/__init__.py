"""The live board, a Textual app. It only reads; what the user asks for goes through the inbox."""
