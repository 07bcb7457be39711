"""Records and repositories, written once over the `Table` and `Blobs` ports."""
