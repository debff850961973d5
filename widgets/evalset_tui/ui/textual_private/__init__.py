"""The only code that uses Textual's private members. Check it when Textual is upgraded."""
