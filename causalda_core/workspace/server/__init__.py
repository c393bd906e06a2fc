"""Starting the server, and keeping its visitors apart."""
