"""One HTML page, which needs no network, for a program or for a result folder."""
