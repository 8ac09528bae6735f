"""The command. A verb parses, calls the library, which it imports only then, and prints."""
