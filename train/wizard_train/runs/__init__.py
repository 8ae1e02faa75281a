"""What a run leaves on disk, and when it may be resumed from that."""
